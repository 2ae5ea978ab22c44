# Third-party packages. scripts/build.sh installs them.

find_package(Threads REQUIRED)
find_package(absl REQUIRED CONFIG)
find_package(TBB REQUIRED CONFIG)

if(BEFRT_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED CONFIG)
endif()

# Only headers are used: the CUDA libraries are opened at run time.
set(BEFRT_HAS_CUDA OFF)
if(BEFRT_USE_CUDA)
  find_package(CUDAToolkit 13 QUIET)
  find_path(BEFRT_CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_path(BEFRT_NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(CUDAToolkit_FOUND AND BEFRT_CUDNN_INCLUDE_DIR AND BEFRT_NCCL_INCLUDE_DIR)
    set(BEFRT_HAS_CUDA ON)
    add_library(befrt_cuda_headers INTERFACE)
    target_include_directories(befrt_cuda_headers SYSTEM INTERFACE
                               ${CUDAToolkit_INCLUDE_DIRS} ${BEFRT_CUDNN_INCLUDE_DIR}
                               ${BEFRT_NCCL_INCLUDE_DIR})
  endif()
endif()
message(STATUS "befrt: CUDA support ${BEFRT_HAS_CUDA}")

if(BEFRT_BUILD_COMPILER)
  find_package(MLIR REQUIRED CONFIG)
  find_package(LLD REQUIRED CONFIG)
endif()
