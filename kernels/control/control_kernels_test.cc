#include "kernels/control/control_kernels.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "bef/test_program.h"
#include "runtime/program.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

using bef::TestProgram;

// The tests have one thread.
int unfinished_count = 0;
int most_unfinished = 0;

void Linger(Runtime& runtime, Promise<void> done) {
  most_unfinished = std::max(most_unfinished, ++unfinished_count);
  runtime.work_queue().Enqueue([done = std::move(done)]() mutable {
    --unfinished_count;
    done.Set(Chain());
  });
}

int32_t Zero() { return 0; }
int32_t One() { return 1; }
int32_t Many() { return 50'000; }

class ControlKernelsTest : public testing::Test {
 protected:
  const Body& Load(TestProgram& source) {
    KernelRegistry registry;
    EXPECT_EQ(RegisterControlKernels(registry), absl::OkStatus());
    EXPECT_EQ(registry.Add({{"linger", kKernel<Linger>},
                            {"zero", kKernel<Zero>},
                            {"one", kKernel<One>},
                            {"many", kKernel<Many>}}),
              absl::OkStatus());
    program_ = Program::Load(source.Open().value(), registry, runtime_).value();
    return program_->functions().front().body();
  }

  // Runs what `add_op` makes of a region that leaves work behind in a callee.
  template <typename AddOp>
  int MostUnfinished(const TestProgram::Types& region_arguments, AddOp add_op) {
    TestProgram source;
    source.Begin({});
    source.Call("linger", {}, {});
    const auto lingers = source.Attribute("callee", source.EndFunction({}));
    source.Begin({});
    source.Begin(region_arguments);
    source.Call("tfrt.call", {}, {}, {lingers});
    add_op(source, source.EndRegion({}));
    const auto outer = source.Attribute("callee", source.EndFunction({}));
    source.Call("tfrt.call", {}, {}, {outer});

    most_unfinished = 0;
    Request request;
    Load(source).Call(request, {}, {});
    return most_unfinished;
  }

  Runtime runtime_{WorkQueue::Create(1)};
  std::unique_ptr<Program> program_;
};

TEST_F(ControlKernelsTest, ALoopRunsOnlySoFarAheadOfItsCallees) {
  const int most = MostUnfinished({}, [](TestProgram& source, uint32_t region) {
    source.Call("tfrt.repeat.i32", {source.Call("many", {}, {"i32"})}, {}, {},
                {region});
  });
  EXPECT_GT(most, 100);
  EXPECT_LE(most, 1025);
}

TEST_F(ControlKernelsTest, AParallelLoopStartsOnlySoManyBlocks) {
  const int most =
      MostUnfinished({"i32", "i32"}, [](TestProgram& source, uint32_t region) {
        source.Call(
            "tfrt.parallel_for.i32",
            {source.Call("zero", {}, {"i32"}), source.Call("many", {}, {"i32"}),
             source.Call("one", {}, {"i32"})},
            {kTypeNameOf<Chain>}, {}, {region});
      });
  EXPECT_EQ(most, 4096);
}

TEST_F(ControlKernelsTest, OnceOutlivesTheCancellationOfItsFirstCaller) {
  TestProgram source;
  source.Begin({});
  const auto function = source.Attribute(
      "function", source.EndFunction({source.Call("one", {}, {"i32"})}));
  source.Return({source.Call("tfrt.once", {}, {"i32"}, {function})});
  const Body& body = Load(source);

  Resources shared;
  Request first({.resources = &shared});
  Request second({.resources = &shared});
  Result cancelled;
  Result served;
  body.Start(first, {}, {&cancelled, 1}, [] {});
  first.Cancel();
  body.Call(second, {}, {&served, 1});
  EXPECT_EQ(cancelled.status, first.reason());
  ASSERT_EQ(served.status, absl::OkStatus());
  EXPECT_EQ(served.value.As<int32_t>(), 1);
}

}  // namespace
}  // namespace befrt
