befrt_library(testing_kernels
  SOURCES
    handle_kernels.cc
    testing_kernels.cc
  DEPS befrt_runtime)
