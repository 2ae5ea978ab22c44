befrt_library(control_kernels
  SOURCES benchmark_kernel.cc bodies.cc control_kernels.cc jump_kernels.cc once_kernel.cc
          parallel_kernels.cc testing_kernels.cc
  DEPS befrt_runtime)

befrt_test(control_kernels SOURCES control_kernels_test.cc DEPS befrt_control_kernels)
befrt_test(stress SOURCES stress_test.cc DEPS befrt_control_kernels)
