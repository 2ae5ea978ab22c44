befrt_library(tensor_kernels
  SOURCES buffer_kernels.cc elements.cc shape_kernels.cc tensor_kernels.cc
  DEPS befrt_runtime absl::strings)
