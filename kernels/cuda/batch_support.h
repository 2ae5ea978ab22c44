// Small device kernels that the libraries' batched routines need around them.
// Any thread may use them; only Load may block.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/cuda/context.h"
#include "kernels/cuda/device_array.h"
#include "kernels/cuda/module.h"
#include "kernels/cuda/stream.h"

namespace befrt::cuda {

class BatchSupport {
 public:
  static absl::StatusOr<BatchSupport> Load(Context& context);

  // Stores at `pointers` the addresses of `count` matrices, the first at
  // `first`.
  absl::Status ListMatrices(const Stream& stream, CUdeviceptr pointers,
                            CUdeviceptr first, const Matrices& matrices,
                            int32_t count) const;

  // Copies what lies strictly above the diagonals of `count` matrices of order
  // `n`, or strictly below. Both sides are laid out as `matrices`.
  absl::Status CopyTriangles(const Stream& stream, CUdeviceptr to,
                             CUdeviceptr from, const Matrices& matrices,
                             int32_t n, int32_t count, bool upper) const;

 private:
  BatchSupport() = default;

  Ref<Function> list_matrices_, copy_triangles_;
};

}  // namespace befrt::cuda
