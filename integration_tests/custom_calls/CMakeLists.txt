set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(custom_calls_cpu MODULE test_plugin.cc)
if(BEFRT_HAS_CUDA)
  add_library(custom_calls_fake_gpu MODULE test_plugin.cc)
  target_compile_definitions(custom_calls_fake_gpu PRIVATE ON_CUDA)
  target_link_libraries(custom_calls_fake_gpu PRIVATE fake_cuda)
endif()
