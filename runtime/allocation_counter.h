// For tests that count allocations, on all threads, or make them fail. Linking
// this replaces the global operator new.
#pragma once

#include <cstddef>
#include <cstdint>

namespace befrt {

int64_t AllocationCount();
// Allocations fail once the count has reached `count`.
void FailAllocationsFrom(int64_t count);

// What operator new calls. Gives null on failure, and memory for std::free.
void* AllocateCounted(size_t size, size_t alignment);

}  // namespace befrt
