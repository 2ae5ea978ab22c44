// Finds a range of memory that is written and overlaps another. A finder keeps
// the order of the last ranges that it saw, so a list that changes little from
// call to call takes linear time. A warm one allocates nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace befrt::api {

class OverlapFinder {
 public:
  struct Range {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    bool written = false;
  };
  // Indices of two ranges.
  struct Overlap {
    size_t written;
    size_t other;
  };

  std::optional<Overlap> Find(std::span<const Range> ranges);

 private:
  std::vector<size_t> by_address_;
};

}  // namespace befrt::api
