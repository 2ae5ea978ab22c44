#include "kernels/cuda/device_array.h"

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/numeric/int128.h"
#include "absl/strings/str_format.h"
#include "bef/status_macros.h"

namespace befrt::cuda {
namespace {

// More than any device holds, and safe to multiply by an element's size.
constexpr int64_t kMostElements = int64_t{1} << 56;

// The number of elements from the first to the last.
absl::StatusOr<int64_t> Reach(std::span<const Axis> axes, Access access) {
  for (const Axis& axis : axes) {
    if (axis.size < 0) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the size %d is negative", axis.size));
    }
  }
  if (std::ranges::count(axes, 0, &Axis::size) > 0) return 0;
  absl::FixedArray<Axis> innermost_first(axes.begin(), axes.end());
  std::ranges::sort(innermost_first, {}, &Axis::stride);
  absl::int128 reach = 1;
  for (const auto [size, stride] : innermost_first) {
    if (size == 1) continue;
    if (stride < 0) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the stride %d is negative", stride));
    }
    if (access == Access::kWrite && stride < reach) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "a stride of %d makes the results overlap each other", stride));
    }
    reach += absl::int128(size - 1) * stride;
    if (reach > kMostElements) {
      return absl::OutOfRangeError("the strides reach past any buffer");
    }
  }
  return static_cast<int64_t>(reach);
}

absl::StatusOr<DeviceRange> RangeOf(const DeviceArray& array,
                                    const Stream& stream, Access access,
                                    std::span<const Axis> axes) {
  if (array.buffer.context().device() != stream.context().device()) {
    return absl::InvalidArgumentError(
        "the buffer belongs to another GPU than the stream");
  }
  BEFRT_ASSIGN_OR_RETURN(const int64_t width, ElementBytes(array.type));
  BEFRT_ASSIGN_OR_RETURN(const int64_t reach, Reach(axes, access));
  const uint64_t bytes = reach * width;
  BEFRT_ASSIGN_OR_RETURN(const CUdeviceptr address,
                         array.buffer.Locate(array.offset, bytes,
                                             std::max(width, array.alignment)));
  DeviceRange range = {{address}, bytes, {{width, 1}}};
  for (const auto [size, stride] : axes) {
    if (bytes > 0 && size > 1) range.axes.push_back({size, stride * width});
  }
  return range;
}

// Whether an element lies at `offset`. The largest stride comes first.
bool HasElementAt(std::span<const Axis> axes, int64_t offset) {
  if (axes.empty()) return offset == 0;
  const auto [size, stride] = axes.front();
  const auto inner = axes.subspan(1);
  int64_t inner_reach = 0;
  for (const Axis& axis : inner) inner_reach += (axis.size - 1) * axis.stride;
  for (int64_t i = std::min(size - 1, offset / stride);
       i >= 0 && offset - i * stride <= inner_reach; --i) {
    if (HasElementAt(inner, offset - i * stride)) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<int64_t> ElementBytes(cudaDataType_t type) {
  switch (type) {
    case CUDA_R_8I:
      return 1;
    case CUDA_C_8I:
    case CUDA_R_16F:
    case CUDA_R_16BF:
      return 2;
    case CUDA_R_32F:
    case CUDA_R_32I:
      return 4;
    case CUDA_C_32F:
    case CUDA_R_64F:
      return 8;
    case CUDA_C_64F:
      return 16;
    default:
      return absl::InvalidArgumentError(
          absl::StrFormat("cudaDataType_t %d is not supported", type));
  }
}

bool DeviceRange::Overlaps(const DeviceRange& other) const {
  return std::max(address, other.address) <
         std::min(address + bytes, other.address + other.bytes);
}

// Steps on from our first byte and steps back from the other's last must add up
// to the distance between the two.
bool DeviceRange::SharesBytesWith(const DeviceRange& other) const {
  if (!Overlaps(other)) return false;
  std::map<int64_t, int64_t, std::greater<>> steps_by_stride;
  for (const DeviceRange* range : {this, &other}) {
    if (range->axes.empty()) steps_by_stride[1] += range->bytes - 1;
    for (const auto [size, stride] : range->axes) {
      if (stride > 0) steps_by_stride[stride] += size - 1;
    }
  }
  std::vector<Axis> both;
  both.reserve(steps_by_stride.size());
  for (const auto [stride, steps] : steps_by_stride)
    both.push_back({steps + 1, stride});
  return HasElementAt(both, other.address + other.bytes - 1 - address);
}

absl::StatusOr<DeviceRange> DeviceArray::Locate(
    std::string_view name, const Stream& stream, Access access,
    std::span<const Axis> axes) const {
  absl::StatusOr<DeviceRange> range = RangeOf(*this, stream, access, axes);
  if (range.ok()) return range;
  return absl::Status(
      range.status().code(),
      absl::StrFormat("%s: %s", name, range.status().message()));
}

absl::StatusOr<DeviceRange> Matrices::Locate(std::string_view name,
                                             const Stream& stream,
                                             Access access, Shape shape) const {
  BEFRT_RETURN_IF_ERROR(CheckLeadingDimension(name, ld, shape.rows));
  return array.Locate(
      name, stream, access,
      {{{shape.rows, 1}, {shape.columns, ld}, {shape.count, stride}}});
}

absl::Status CheckLeadingDimension(std::string_view name, int32_t ld,
                                   int32_t rows) {
  if (ld >= std::max(rows, 1)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "%s: the leading dimension is %d, but must be at least %d", name, ld,
      std::max(rows, 1)));
}

}  // namespace befrt::cuda
