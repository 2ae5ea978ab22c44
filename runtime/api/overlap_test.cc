#include "runtime/api/overlap.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace befrt::api {
namespace {

using Range = OverlapFinder::Range;

bool Conflict(const Range& written, const Range& other) {
  return &written != &other && written.written &&
         std::max(written.begin, other.begin) <
             std::min(written.end, other.end);
}

TEST(OverlapFinderTest, AgreesWithComparingEveryPair) {
  std::mt19937 random(1);
  OverlapFinder finder;
  int found = 0;
  constexpr int kTrials = 20000;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<Range> ranges(trial / 10 % 8);
    for (Range& range : ranges) {
      range.begin = random() % 30;
      range.end = range.begin + random() % 8;
      range.written = random() % 3 == 0;
    }
    const bool expected = std::ranges::any_of(ranges, [&](const Range& a) {
      return std::ranges::any_of(
          ranges, [&](const Range& b) { return Conflict(a, b); });
    });
    const auto overlap = finder.Find(ranges);
    ASSERT_EQ(overlap.has_value(), expected) << "trial " << trial;
    if (!overlap) continue;
    ASSERT_TRUE(Conflict(ranges[overlap->written], ranges[overlap->other]));
    ++found;
  }
  EXPECT_GT(found, kTrials / 5);
  EXPECT_LT(found, kTrials * 4 / 5);
}

}  // namespace
}  // namespace befrt::api
