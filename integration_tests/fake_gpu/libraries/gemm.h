// A product of classic cuBLAS: the rules it must meet, and its result.

#pragma once

#include <cublas_v2.h>

#include <cstdint>

#include "integration_tests/fake_gpu/device/work_memory.h"
#include "integration_tests/fake_gpu/libraries/dense_algebra.h"

namespace befrt::fake_gpu {

// c = alpha * op(a) * op(b) + beta * c
struct Gemm {
  struct Operand {
    // As it lies in memory.
    StoredMatrix At(int64_t index) const;

    StoredMatrix first;  // Its shape is that after the operation.
    int64_t stride;
    cublasOperation_t operation = CUBLAS_OP_N;
  };

  // Rejects what is malformed, and declines types that cuBLAS does not combine.
  void Check() const;
  cudaDataType ScalarType() const;
  // For these two, `c` is not empty.
  void CheckOverlap() const;
  void Run(Number alpha, Number beta, WorkMemory& memory) const;

  Operand a, b, c;
  int count;
  cublasComputeType_t compute_type;
  cublasGemmAlgo_t algorithm;
};

}  // namespace befrt::fake_gpu
