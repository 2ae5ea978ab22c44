#include "runtime/execution.h"

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "bef/test_program.h"
#include "runtime/diagnostic.h"
#include "runtime/program.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

using bef::TestProgram;

std::atomic<int> live_boxes = 0;

struct Box final : Object {
  static constexpr std::string_view kTypeName = "!test.box";
  explicit Box(int64_t value) : value(value) { ++live_boxes; }
  ~Box() override {
    value = -1;
    --live_boxes;
  }
  int64_t value;
};

constexpr std::string_view kBox = Box::kTypeName;

// Depends on the order of its operands, and sometimes fails.
std::optional<int64_t> Mix(int64_t salt, const std::vector<int64_t>& values) {
  int64_t hash = salt;
  for (int64_t value : values) hash = (hash * 31 + value) % 1'000'003;
  return hash % 41 == 0 ? std::nullopt : std::optional(hash);
}

struct SyncMix {
  explicit SyncMix(LoadContext& context)
      : salt(context.Attribute<int64_t>("salt")) {
    if (context.HasAttribute("slow")) context.set_serial_cost_ns(1'000'000);
  }
  absl::StatusOr<Ref<Box>> operator()(Variadic<Box&> boxes) const {
    std::vector<int64_t> values(boxes.size());
    for (size_t i = 0; i < boxes.size(); ++i) values[i] = boxes[i].value;
    if (auto mixed = Mix(salt, values)) return MakeRef<Box>(*mixed);
    return absl::InternalError("unlucky");
  }
  int64_t salt;
};

// Sets its two results at once, from a task or from a blocking task.
struct AsyncMix {
  explicit AsyncMix(LoadContext& context) : mix(context) {}
  void operator()(Runtime& runtime, Variadic<Box&> boxes, Promise<Box> mixed,
                  Promise<Box> salt) const {
    Task task = [this, result = mix(boxes), mixed = std::move(mixed),
                 salt = std::move(salt)]() mutable {
      salt.Set(MakeRef<Box>(mix.salt));
      mixed.Set(std::move(result));
    };
    if (mix.salt % 3 == 0) return task();
    if (mix.salt % 3 == 1) return runtime.work_queue().Enqueue(std::move(task));
    runtime.work_queue().EnqueueBlocking(std::move(task));
  }
  SyncMix mix;
};

Ref<Box> MakeBox() { return MakeRef<Box>(5); }
int32_t CountBoxes() { return live_boxes; }
Chain UseBox(Box&) { return {}; }
void Forget(Promise<int32_t>) {}
void Later(Runtime& runtime, Promise<Chain> done) {
  runtime.work_queue().Enqueue(
      [done = std::move(done)]() mutable { done.Set(Chain()); });
}

// Two of these succeed only if they run at the same time.
struct Meet {
  explicit Meet(LoadContext& context)
      : arrived(context.Shared<std::atomic<int>>("arrived")) {
    context.set_serial_cost_ns(1'000'000);
  }
  bool operator()() const {
    ++arrived;
    for (int i = 0; i < 20'000 && arrived < 2; ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return arrived == 2;
  }
  std::atomic<int>& arrived;
};

// The parameter is the number of threads.
class ExecutionTest : public testing::TestWithParam<int> {
 protected:
  struct Outcome {
    std::vector<Result> results;
    std::vector<std::string> failures;  // Their locations.
  };

  void Load(TestProgram& source) {
    KernelRegistry registry;
    ASSERT_TRUE(registry
                    .Add({{"sync", kStatefulKernel<SyncMix>},
                          {"async", kStatefulKernel<AsyncMix>},
                          {"meet", kStatefulKernel<Meet>},
                          {"make", kKernel<MakeBox>},
                          {"count", kKernel<CountBoxes>},
                          {"use", kKernel<UseBox>},
                          {"later", kKernel<Later>},
                          {"forget", kKernel<Forget>}})
                    .ok());
    program_ = Program::Load(source.Open().value(), registry, runtime_).value();
  }

  Outcome Call(std::span<const Value> arguments = {}) {
    const Function& function = program_->functions().front();
    Outcome outcome{std::vector<Result>(function.result_count()), {}};
    auto note = [&](const absl::Status& error) {
      outcome.failures.push_back(LocationOf(error));
    };
    Request request({.on_failure = note});
    EXPECT_EQ(function.Call(request, arguments, outcome.results),
              absl::OkStatus());
    return outcome;
  }

  Runtime runtime_{WorkQueue::Create(GetParam())};
  std::unique_ptr<Program> program_;
};

// A random graph, with what evaluating it in order gives.
struct Graph {
  explicit Graph(int seed) : random(seed) {
    const int async_percent = seed % 3 * 25;
    for (int line = 1; line <= 60; ++line) {
      AddOp(line, random() % 100 < async_percent);
    }
    for (int i = 0; i < 8; ++i) returned.push_back(random() % values.size());
    source.Return(returned);
  }

  void AddOp(int line, bool async) {
    TestProgram::Values operands(random() % 4);
    std::vector<int64_t> inputs;
    for (uint32_t& operand : operands) {
      operand = random() % values.size();
      if (values[operand]) inputs.push_back(*values[operand]);
    }
    const int64_t salt = random() % 1000;
    std::vector attributes = {source.Integer("salt", salt)};
    if (random() % 10 == 0) attributes.push_back(source.Integer("slow", 1));
    source.Call(async ? "async" : "sync", operands,
                TestProgram::Types(async ? 2 : 1, kBox), attributes);

    const bool skipped = inputs.size() < operands.size();
    values.push_back(skipped ? std::nullopt : Mix(salt, inputs));
    if (!skipped && !values.back()) {
      failures.push_back("test.mlir:" + std::to_string(line) + ":1");
    }
    if (async) values.push_back(skipped ? std::nullopt : std::optional(salt));
  }

  std::mt19937 random;
  TestProgram source{{kBox}};
  std::vector<std::optional<int64_t>> values = {11};
  TestProgram::Values returned;
  std::vector<std::string> failures;
};

TEST_P(ExecutionTest, RandomGraphsMatchEvaluationInOrder) {
  for (int seed = 0; seed < 90; ++seed) {
    Graph graph(seed);
    Load(graph.source);
    auto check = [&] {
      const Ref<Box> box = MakeRef<Box>(11);
      const Value argument(kBox, *box);
      for (int call = 0; call < 4; ++call) {
        const Outcome outcome = Call({&argument, 1});
        EXPECT_THAT(outcome.failures,
                    testing::UnorderedElementsAreArray(graph.failures));
        for (size_t i = 0; i < graph.returned.size(); ++i) {
          const Result& result = outcome.results[i];
          EXPECT_EQ(result.status.ok()
                        ? std::optional(result.value.As<Box>().value)
                        : std::nullopt,
                    graph.values[graph.returned[i]])
              << "seed " << seed;
        }
      }
    };
    {
      std::jthread callers[] = {std::jthread(check), std::jthread(check)};
      check();
    }
    ASSERT_EQ(live_boxes, 0) << "seed " << seed;
  }
}

TEST_P(ExecutionTest, ReleasesAHandleAfterItsLastUserRuns) {
  constexpr std::string_view kChain = kTypeNameOf<Chain>;
  TestProgram source;
  const uint32_t box = source.Call("make", {}, {kBox});
  const uint32_t later = source.Call("later", {}, {kChain});
  const uint32_t late_use = source.Call("use", {box, later}, {kChain});
  const uint32_t early_use = source.Call("use", {box}, {kChain});
  source.Return({source.Call("count", {early_use}, {"i32"}),
                 source.Call("count", {late_use}, {"i32"})});
  Load(source);
  const Outcome outcome = Call();
  EXPECT_EQ(outcome.results[0].value.As<int32_t>(), 1);
  EXPECT_EQ(outcome.results[1].value.As<int32_t>(), 0);
}

TEST_P(ExecutionTest, AForgottenPromiseIsAnError) {
  TestProgram source;
  source.Return({source.Call("forget", {}, {"i32"})});
  Load(source);
  const absl::Status error = Call().results[0].status;
  EXPECT_EQ(error.message(), "the kernel did not set its result");
  EXPECT_EQ(LocationOf(error), "test.mlir:1:1");
}

TEST_P(ExecutionTest, ALongWaitingChainUsesNoStack) {
  TestProgram source;
  uint32_t chain = source.Call("later", {}, {kTypeNameOf<Chain>});
  for (int i = 0; i < 100'000; ++i) {
    chain = source.Call("later", {chain}, {kTypeNameOf<Chain>});
  }
  source.Return({chain});
  Load(source);
  EXPECT_EQ(Call().results[0].status, absl::OkStatus());
}

INSTANTIATE_TEST_SUITE_P(Threads, ExecutionTest, testing::Values(1, 2, 5));

using OverlapTest = ExecutionTest;

TEST_P(OverlapTest, SlowIndependentKernelsRunSideBySide) {
  TestProgram source;
  source.Return(
      {source.Call("meet", {}, {"i1"}), source.Call("meet", {}, {"i1"})});
  Load(source);
  for (const Result& met : Call().results) EXPECT_TRUE(met.value.As<bool>());
}

INSTANTIATE_TEST_SUITE_P(Threads, OverlapTest, testing::Values(2, 5));

}  // namespace
}  // namespace befrt
