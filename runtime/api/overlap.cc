#include "runtime/api/overlap.h"

#include <algorithm>
#include <numeric>

namespace befrt::api {

std::optional<OverlapFinder::Overlap> OverlapFinder::Find(
    std::span<const Range> ranges) {
  if (by_address_.size() != ranges.size()) {
    by_address_.resize(ranges.size());
    std::iota(by_address_.begin(), by_address_.end(), 0);
  }
  const auto begin = [&](size_t index) { return ranges[index].begin; };
  if (!std::ranges::is_sorted(by_address_, {}, begin))
    std::ranges::sort(by_address_, {}, begin);

  // Until there is an overlap, a written range ends before the next one begins.
  // So only the earlier range that ends last need be compared.
  size_t furthest = 0;
  uintptr_t furthest_end = 0;
  for (const size_t index : by_address_) {
    const Range& range = ranges[index];
    if (range.begin == range.end) continue;
    if (range.begin < furthest_end) {
      if (range.written) return Overlap{index, furthest};
      if (ranges[furthest].written) return Overlap{furthest, index};
    }
    if (range.end > furthest_end) {
      furthest = index;
      furthest_end = range.end;
    }
  }
  return std::nullopt;
}

}  // namespace befrt::api
