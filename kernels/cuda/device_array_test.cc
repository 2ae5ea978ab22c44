#include "kernels/cuda/device_array.h"

#include <gtest/gtest.h>

#include <bitset>
#include <cstdint>
#include <random>

namespace befrt::cuda {
namespace {

struct RandomArray {
  explicit RandomArray(std::mt19937& random) {
    const auto between = [&](int low, int high) {
      return std::uniform_int_distribution<int64_t>(low, high)(random);
    };
    range.address = between(0, 20);
    range.bytes = 1;
    occupied.set(range.address);
    for (int64_t rank = between(1, 3); rank > 0; --rank) {
      const Axis axis = {between(1, 4), between(0, 12)};
      range.axes.push_back(axis);
      range.bytes += (axis.size - 1) * axis.stride;
      for (int i = 1; i < axis.size; ++i) occupied |= occupied << axis.stride;
    }
  }

  DeviceRange range;
  std::bitset<256> occupied;
};

TEST(DeviceRangeTest, FindsExactlyTheSharedBytes) {
  std::mt19937 random(1);
  int interleaved = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const RandomArray a(random), b(random);
    const bool share = (a.occupied & b.occupied).any();
    ASSERT_EQ(a.range.SharesBytesWith(b.range), share) << "trial " << trial;
    interleaved += !share && a.range.Overlaps(b.range);
  }
  EXPECT_GT(interleaved, 500);
}

TEST(DeviceRangeTest, TellsHugeBlocksOfAMatrixApart) {
  constexpr int64_t kHalf = int64_t{1} << 24, kColumn = 2 * kHalf;
  const auto half_from = [](CUdeviceptr row) {
    return DeviceRange{{row},
                       (kColumn - 1) * kColumn + kHalf,
                       {{kHalf, 1}, {kColumn, kColumn}}};
  };
  EXPECT_FALSE(half_from(0).SharesBytesWith(half_from(kHalf)));
  EXPECT_TRUE(half_from(0).SharesBytesWith(half_from(kHalf - 1)));
  EXPECT_TRUE(half_from(0).SharesBytesWith(half_from(kHalf + 1)));
}

}  // namespace
}  // namespace befrt::cuda
