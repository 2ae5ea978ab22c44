// What the fake cuBLAS and cuBLASLt share.

#pragma once

#include <cublas_v2.h>

#include <algorithm>
#include <cstdint>

#include "integration_tests/fake_gpu/libraries/library_call.h"
#include "integration_tests/fake_gpu/libraries/typed_array.h"

namespace befrt::fake_gpu {

inline cublasStatus_t CublasCall(Needs needs, absl::FunctionRef<void()> body,
                                 const char* name = __builtin_FUNCTION()) {
  const std::optional<Failure> failure = Call(name, needs, body);
  return failure ? StatusOf(*failure, CUBLAS_STATUS_EXECUTION_FAILED)
                 : CUBLAS_STATUS_SUCCESS;
}

inline const char* CublasStatusName(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS:
      return "CUBLAS_STATUS_SUCCESS";
    case CUBLAS_STATUS_NOT_INITIALIZED:
      return "CUBLAS_STATUS_NOT_INITIALIZED";
    case CUBLAS_STATUS_INVALID_VALUE:
      return "CUBLAS_STATUS_INVALID_VALUE";
    case CUBLAS_STATUS_EXECUTION_FAILED:
      return "CUBLAS_STATUS_EXECUTION_FAILED";
    case CUBLAS_STATUS_NOT_SUPPORTED:
      return "CUBLAS_STATUS_NOT_SUPPORTED";
    default:
      return "a status that the fake GPU never gives";
  }
}

inline Number ReadScalar(const void* scalar, cudaDataType type) {
  Require(scalar != nullptr &&
              !GetMachine().memory.IsDeviceAddress(AddressOf(scalar)),
          CUBLAS_STATUS_INVALID_VALUE, "alpha and beta must be host pointers");
  return ReadNumber(scalar, type);
}

inline void CheckOperation(cublasOperation_t op) {
  Require(op == CUBLAS_OP_N || op == CUBLAS_OP_T || op == CUBLAS_OP_C,
          CUBLAS_STATUS_INVALID_VALUE, "%d is not a transposition", op);
}

inline void CheckLeadingDimension(char name, int64_t ld, int64_t line) {
  const int64_t least = std::max<int64_t>(line, 1);
  Require(ld >= least, CUBLAS_STATUS_INVALID_VALUE,
          "%c has ld %d, but needs at least %d", name, ld, least);
}

}  // namespace befrt::fake_gpu
