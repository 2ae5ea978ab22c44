befrt_library(cpu_kernels
  SOURCES cpu_kernels.cc host_device.cc
  DEPS befrt_runtime absl::fixed_array)

befrt_test(cpu_kernels SOURCES cpu_kernels_test.cc DEPS befrt_cpu_kernels allocation_counter)
if(BEFRT_BUILD_TESTS)
  foreach(factor 2 3)
    add_library(test_code_${factor} MODULE test_code.cc)
    target_compile_definitions(test_code_${factor} PRIVATE TEST_FACTOR=${factor})
    target_compile_definitions(cpu_kernels_test PRIVATE
                               TEST_CODE_${factor}="$<TARGET_FILE:test_code_${factor}>")
    add_dependencies(cpu_kernels_test test_code_${factor})
  endforeach()
endif()
