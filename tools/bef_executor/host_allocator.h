// The allocators that --host_allocator_type names, as TFRT has them. They serve
// tensors, buffers and arenas; scalars and frames are not theirs.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "runtime/allocator.h"

namespace befrt {

struct AllocatorType {
  // Null for an unknown name.
  static const AllocatorType* Named(std::string_view name);

  std::string_view name;
  // Completes "Choosing ...".
  std::string_view description;
  bool prints_profile = false;
  bool checks_leaks = false;
  // Of the live blocks that are not small.
  std::optional<int64_t> byte_limit = std::nullopt;
};

// Keeps the books of allocators over malloc, and outlives them.
class AllocationLedger {
 public:
  explicit AllocationLedger(const AllocatorType& type) : type_(type) {}

  std::unique_ptr<Allocator> CreateAllocator();
  // For when the allocators are gone: prints the profile, or fails on a leak.
  absl::Status Close() const;

 private:
  class Malloc;

  struct Level {
    void Add(int64_t amount);

    int64_t current = 0;
    int64_t peak = 0;
  };

  const AllocatorType& type_;
  std::mutex mutex_;
  Level blocks_;
  Level bytes_;
  int64_t total_blocks_ = 0;
  int64_t limited_bytes_ = 0;
};

}  // namespace befrt
