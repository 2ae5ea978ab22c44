#include "tools/bef_executor/host_allocator.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "absl/strings/str_format.h"
#include "kernels/print_line.h"

namespace befrt {
namespace {

constexpr AllocatorType kTypes[] = {
    {.name = "malloc", .description = "malloc"},
    {.name = "profiled_allocator",
     .description = "profiled allocator based on malloc",
     .prints_profile = true},
    {.name = "leak_check_allocator",
     .description = "memory leak check allocator",
     .checks_leaks = true},
    {.name = "test_fixed_size_1k",
     .description = "fixed size malloc",
     .byte_limit = 1024},
};

// What a block counts for against the limit.
int64_t LimitedBytes(size_t size) { return size > 32 ? size : 0; }

}  // namespace

const AllocatorType* AllocatorType::Named(std::string_view name) {
  const auto* type = std::ranges::find(kTypes, name, &AllocatorType::name);
  return type == std::end(kTypes) ? nullptr : type;
}

class AllocationLedger::Malloc final : public Allocator {
 public:
  explicit Malloc(AllocationLedger& ledger) : ledger_(ledger) {}

  void* Allocate(size_t size) override {
    std::lock_guard lock(ledger_.mutex_);
    const std::optional<int64_t> limit = ledger_.type_.byte_limit;
    if (limit && LimitedBytes(size) > *limit - ledger_.limited_bytes_) {
      return nullptr;
    }
    void* block = nullptr;
    if (posix_memalign(&block, kAlignment, size) != 0) return nullptr;
    ++ledger_.total_blocks_;
    Count(+1, size);
    return block;
  }

  void Deallocate(void* block, size_t size) override {
    std::free(block);
    std::lock_guard lock(ledger_.mutex_);
    Count(-1, size);
  }

 private:
  void Count(int64_t sign, int64_t size) {
    ledger_.blocks_.Add(sign);
    ledger_.bytes_.Add(sign * size);
    ledger_.limited_bytes_ += sign * LimitedBytes(size);
  }

  AllocationLedger& ledger_;
};

void AllocationLedger::Level::Add(int64_t amount) {
  current += amount;
  peak = std::max(peak, current);
}

std::unique_ptr<Allocator> AllocationLedger::CreateAllocator() {
  return std::make_unique<Malloc>(*this);
}

absl::Status AllocationLedger::Close() const {
  if (type_.prints_profile) {
    PrintLine("HostAllocator profile:");
    PrintLine("Current number of allocations = %d", blocks_.current);
    PrintLine("Max number of allocations = %d", blocks_.peak);
    PrintLine("Total number of allocations = %d", total_blocks_);
    PrintLine("Current number of bytes allocated = %d", bytes_.current);
    PrintLine("Max number of bytes allocated = %d", bytes_.peak);
  }
  if (!type_.checks_leaks || blocks_.current == 0) return absl::OkStatus();
  return absl::InternalError(absl::StrFormat(
      "Memory leak detected: %d alive allocations, %d alive bytes",
      blocks_.current, bytes_.current));
}

}  // namespace befrt
