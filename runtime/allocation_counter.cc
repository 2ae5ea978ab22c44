#include "runtime/allocation_counter.h"

#include <cstdlib>

namespace {
thread_local int allocation_count = 0;
}  // namespace

int befrt::AllocationCount() { return allocation_count; }

void* operator new(size_t size) {
  ++allocation_count;
  return std::malloc(size);
}
void operator delete(void* pointer) noexcept { std::free(pointer); }
void operator delete(void* pointer, size_t) noexcept { std::free(pointer); }
