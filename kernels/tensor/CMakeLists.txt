befrt_library(tensor_kernels
  SOURCES elements.cc tensor_kernels.cc
  DEPS befrt_runtime absl::strings)
