add_subdirectory(stablehlo)
add_subdirectory(chlo)
add_subdirectory(sdy)
add_subdirectory(ht)
add_subdirectory(t)
add_subdirectory(tfrt)
add_subdirectory(ts)
add_subdirectory(tfrt_dht)
add_subdirectory(tfrt_test)
add_subdirectory(tfrt_cpu)
add_subdirectory(fusion)
add_subdirectory(lmhlo)
add_subdirectory(tfrt_gpu)

if(BEFRT_BUILD_TESTS)
  add_test(NAME op_reference
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/op_reference.py --check
                   --llvm=${LLVM_INSTALL_PREFIX})
endif()
