#include "integration_tests/fake_gpu/libraries/collective.h"

#include <cmath>
#include <type_traits>

#include "integration_tests/fake_gpu/device/failure.h"
#include "integration_tests/fake_gpu/device/settings.h"
#include "integration_tests/fake_gpu/device/small_float.h"

namespace befrt::fake_gpu {
namespace {

using Kind = Collective::Kind;

auto WithType(ncclDataType_t type, auto function) {
  switch (type) {
    case ncclInt8:
      return function(int8_t{});
    case ncclUint8:
      return function(uint8_t{});
    case ncclInt32:
      return function(int32_t{});
    case ncclUint32:
      return function(uint32_t{});
    case ncclInt64:
      return function(int64_t{});
    case ncclUint64:
      return function(uint64_t{});
    case ncclFloat16:
      return function(Half());
    case ncclBfloat16:
      return function(Bfloat());
    case ncclFloat32:
      return function(float{});
    case ncclFloat64:
      return function(double{});
    default:
      Reject(ncclInvalidArgument, "the fake GPU has no NCCL type %d", type);
  }
}

size_t ElementBytes(ncclDataType_t type) {
  return WithType(type, [](auto value) { return sizeof(value); });
}

// Rounds to T at each step. Integers wrap, and max and min drop NaN.
template <typename T>
T Combine(ncclRedOp_t reduction, T left, T right) {
  using Wide = std::conditional_t<std::is_arithmetic_v<T>, T, double>;
  const auto a = static_cast<Wide>(left), b = static_cast<Wide>(right);
  switch (reduction) {
    case ncclProd:
      return static_cast<T>(a * b);
    case ncclMax:
      return a > b || std::isnan(b) ? left : right;
    case ncclMin:
      return a < b || std::isnan(b) ? left : right;
    default:
      return static_cast<T>(a + b);
  }
}

// An average scales floats before the sum, and divides integers after it. The
// sum goes round the ranks from one that the seed chooses.
template <typename T>
T Reduce(ncclRedOp_t reduction, std::span<const std::vector<std::byte>> inputs,
         size_t index) {
  const size_t ranks = inputs.size();
  const auto read = [&](size_t step) {
    const auto& input = inputs[(GetSettings().seed % ranks + step) % ranks];
    const T value = reinterpret_cast<const T*>(input.data())[index];
    if (std::is_integral_v<T> || reduction != ncclAvg) return value;
    return Combine(ncclProd, value, static_cast<T>(1.0 / ranks));
  };
  T result = read(0);
  for (size_t step = 1; step < ranks; ++step)
    result = Combine(reduction, result, read(step));
  if constexpr (std::is_integral_v<T>) {
    if (reduction == ncclAvg) return result / static_cast<T>(ranks);
  }
  return result;
}

}  // namespace

ByteRange Collective::Input() const {
  const size_t blocks = kind == Kind::kRecv            ? 0
                        : kind == Kind::kReduceScatter ? ranks
                                                       : 1;
  return {input, input + blocks * count * ElementBytes(type)};
}

ByteRange Collective::Output() const {
  const size_t blocks = kind == Kind::kSend        ? 0
                        : kind == Kind::kAllGather ? ranks
                                                   : 1;
  return {output, output + blocks * count * ElementBytes(type)};
}

void Collective::Check() const {
  const size_t width = ElementBytes(type);
  Require(reduction >= 0 && reduction < ncclNumOps, ncclInvalidArgument,
          "there is no reduction %d", reduction);
  Require(peer >= 0 && peer < ranks, ncclInvalidArgument,
          "peer %d is not among the %d ranks", peer, ranks);
  Require(input % width == 0 && output % width == 0, ncclInvalidArgument,
          "a buffer is not aligned to its elements of %d bytes", width);
  const uint64_t own_block = rank * count * width;
  const bool in_place =
      input + (kind == Kind::kReduceScatter ? own_block : 0) ==
      output + (kind == Kind::kAllGather ? own_block : 0);
  Require(in_place || Input().end <= output || Output().end <= input,
          ncclInvalidArgument,
          "the buffers overlap, but not at this rank's block");
}

void Collective::CheckMatches(const Collective& other) const {
  Require((IsPointToPoint() || kind == other.kind) && count == other.count &&
              type == other.type && reduction == other.reduction,
          ncclInvalidUsage, "%s meets %s", Describe(), other.Describe());
}

std::string Collective::Describe() const {
  constexpr const char* kNames[] = {"ncclAllGather", "ncclAllReduce",
                                    "ncclReduceScatter", "ncclSend",
                                    "ncclRecv"};
  std::string text =
      absl::StrFormat("rank %d's %s of %d elements of type %d", rank,
                      kNames[static_cast<int>(kind)], count, type);
  if (IsPointToPoint()) {
    absl::StrAppendFormat(&text, " with peer %d", peer);
  } else if (kind != Kind::kAllGather) {
    absl::StrAppendFormat(&text, " with reduction %d", reduction);
  }
  return text;
}

std::vector<std::byte> Collective::Compute(
    std::span<const std::vector<std::byte>> inputs) const {
  std::vector<std::byte> result;
  if (kind == Kind::kAllGather || kind == Kind::kRecv) {
    for (const std::vector<std::byte>& block : inputs)
      result.insert(result.end(), block.begin(), block.end());
  } else if (kind != Kind::kSend) {
    result.resize(count * ElementBytes(type));
    const size_t first = kind == Kind::kReduceScatter ? rank * count : 0;
    WithType(type, [&]<typename T>(T) {
      T* elements = reinterpret_cast<T*>(result.data());
      for (size_t i = 0; i < count; ++i)
        elements[i] = Reduce<T>(reduction, inputs, first + i);
    });
  }
  return result;
}

}  // namespace befrt::fake_gpu
