befrt_library(basic_kernels
  SOURCES
    arithmetic_kernels.cc
    basic_kernels.cc
    constant_kernels.cc
    print_kernels.cc
  DEPS befrt_runtime)
