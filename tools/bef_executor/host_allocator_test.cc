#include "tools/bef_executor/host_allocator.h"

#include "gtest/gtest.h"

namespace befrt {
namespace {

// No program can leak, so the command's own tests cannot show this.
TEST(AllocationLedgerTest, FindsALeak) {
  AllocationLedger ledger(*AllocatorType::Named("leak_check_allocator"));
  const auto allocator = ledger.CreateAllocator();
  void* block = allocator->Allocate(24);
  EXPECT_EQ(ledger.Close().message(),
            "Memory leak detected: 1 alive allocations, 24 alive bytes");
  allocator->Deallocate(block, 24);
  EXPECT_TRUE(ledger.Close().ok());
}

}  // namespace
}  // namespace befrt
