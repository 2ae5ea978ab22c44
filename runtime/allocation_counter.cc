#include "runtime/allocation_counter.h"

#include <atomic>
#include <cstdlib>
#include <new>

namespace befrt {
namespace {

std::atomic<int64_t> allocation_count = 0;
std::atomic<int64_t> first_failure = INT64_MAX;

}  // namespace

int64_t AllocationCount() { return allocation_count; }
void FailAllocationsFrom(int64_t count) { first_failure = count; }

void* AllocateCounted(size_t size, size_t alignment) {
  // Relaxed, or counting would order threads and hide their races.
  if (allocation_count.fetch_add(1, std::memory_order_relaxed) >=
      first_failure.load(std::memory_order_relaxed)) {
    return nullptr;
  }
  void* data = nullptr;
  return posix_memalign(&data, alignment, size) == 0 ? data : nullptr;
}

}  // namespace befrt

void* operator new(size_t size, std::align_val_t alignment) {
  if (void* data = befrt::AllocateCounted(size, static_cast<size_t>(alignment)))
    return data;
  throw std::bad_alloc();
}
void* operator new(size_t size) {
  return operator new(size, std::align_val_t{alignof(std::max_align_t)});
}
void operator delete(void* data) noexcept { std::free(data); }
void operator delete(void* data, size_t) noexcept { std::free(data); }
void operator delete(void* data, std::align_val_t) noexcept { std::free(data); }
void operator delete(void* data, size_t, std::align_val_t) noexcept {
  std::free(data);
}
