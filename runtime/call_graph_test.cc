#include "runtime/call_graph.h"

#include <gmock/gmock.h>

#include <array>
#include <bitset>
#include <random>

#include "bef/test_program.h"

namespace befrt {
namespace {

TEST(CallGraphTest, GroupsMatchTheTransitiveClosure) {
  constexpr uint32_t kCount = 12;
  for (int seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    bef::TestProgram source;
    std::array<std::bitset<kCount>, kCount> reaches;
    // Function i has body i.
    for (uint32_t body = 0; body < kCount; ++body) {
      reaches[body].set(body);
      if (body > 0) source.Begin({});
      for (int calls = random() % 3; calls > 0; --calls) {
        const uint32_t callee = random() % kCount;
        reaches[body].set(callee);
        source.Call("call", {}, {},
                    {source.Attribute("callee", bef::FunctionAttributeT{
                                                    .function = callee})});
      }
      if (body > 0) source.EndFunction({});
    }
    for (uint32_t via = 0; via < kCount; ++via) {
      for (auto& row : reaches) {
        if (row[via]) row |= reaches[via];
      }
    }

    const auto groups = FindRecursionGroups(source.Open().value());
    for (uint32_t a = 0; a < kCount; ++a) {
      for (uint32_t b = 0; b < kCount; ++b) {
        EXPECT_EQ(groups[a] == groups[b], reaches[a][b] && reaches[b][a])
            << "seed " << seed;
      }
    }
  }
}

}  // namespace
}  // namespace befrt
