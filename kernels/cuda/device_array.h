// The operands of library calls: typed, strided elements in a buffer. Locating
// one proves that the library will stay inside the buffer, since a stray access
// would end the process's use of CUDA.
#pragma once

#include <cuda.h>
#include <library_types.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/cuda/device_buffer.h"
#include "kernels/cuda/stream.h"

namespace befrt::cuda {

// Its size, which is also the alignment that the libraries need.
absl::StatusOr<int64_t> ElementBytes(cudaDataType_t type);

// Becomes whichever pointer a library function takes.
struct AnyPointer {
  template <typename T>
  operator T*() const {
    return static_cast<T*>(AsPointer(address));
  }

  CUdeviceptr address = 0;
};

struct Axis {
  int64_t size;
  int64_t stride;  // In elements.
};

// From an array's first element to the end of its last.
struct DeviceRange : AnyPointer {
  bool Overlaps(const DeviceRange& other) const;
  // Leaves out the gaps, so two blocks of one matrix share none.
  bool SharesBytesWith(const DeviceRange& other) const;

  uint64_t bytes = 0;
  // Of the array as one of bytes. Without any, it has no gaps.
  absl::InlinedVector<Axis, 4> axes;
};

enum class Access { kRead, kWrite };

struct DeviceArray {
  // The memory of these `axes` for the work of `stream`. The elements of an
  // array that is written must be distinct. Errors start with `name`.
  absl::StatusOr<DeviceRange> Locate(std::string_view name,
                                     const Stream& stream, Access access,
                                     std::span<const Axis> axes) const;

  const DeviceBuffer& buffer;
  cudaDataType_t type;
  uint64_t offset = 0;    // In bytes.
  int64_t alignment = 1;  // If the library needs more than an element's.
};

// A batch of column-major matrices.
struct Matrices {
  struct Shape {
    int32_t rows, columns, count;
  };

  absl::StatusOr<DeviceRange> Locate(std::string_view name,
                                     const Stream& stream, Access access,
                                     Shape shape) const;

  DeviceArray array;
  int32_t ld;          // From one column to the next.
  int64_t stride = 0;  // From one matrix to the next.
};

absl::Status CheckLeadingDimension(std::string_view name, int32_t ld,
                                   int32_t rows);

}  // namespace befrt::cuda
