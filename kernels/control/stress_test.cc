// Random programs of every kind of op, called from eight threads at once and
// cancelled at random, against what evaluating them in order gives. Values are
// handles, so that a sanitizer sees any mistake in their lifetimes.

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "bef/test_program.h"
#include "kernels/control/control_kernels.h"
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
constexpr std::string_view kChain = kTypeNameOf<Chain>;

// Depends on the order of its operands, and sometimes fails.
std::optional<int64_t> Mix(int64_t salt, int64_t a, int64_t b) {
  const int64_t hash = ((salt * 31 + a) * 31 + b) % 1'000'003;
  return hash % 211 == 0 ? std::nullopt : std::optional(hash);
}

struct Salted {
  explicit Salted(LoadContext& context)
      : salt(context.Attribute<int64_t>("salt")) {}

  // At once, in a task or in a blocking task.
  void Schedule(Runtime& runtime, Task task) const {
    if (salt % 8 == 0) return task();
    if (salt % 8 > 1) return runtime.work_queue().Enqueue(std::move(task));
    runtime.work_queue().EnqueueBlocking(std::move(task));
  }

  absl::StatusOr<Ref<Box>> MixBoxes(const Box& a, const Box& b) const {
    // Long enough for another thread to take the tasks that wait behind it.
    if (salt % 97 == 2)
      std::this_thread::sleep_for(std::chrono::microseconds(60));
    if (auto mixed = Mix(salt, a.value, b.value)) return MakeRef<Box>(*mixed);
    return absl::InternalError("unlucky");
  }

  int64_t salt;
};

struct SyncMix : Salted {
  explicit SyncMix(LoadContext& context) : Salted(context) {
    if (salt % 7 == 0) context.set_serial_cost_ns(1'000'000);
    if (salt % 7 == 1) context.set_serial_cost_ns(LoadContext::kUnknownCost);
  }
  absl::StatusOr<Ref<Box>> operator()(const Box& a, const Box& b) const {
    return MixBoxes(a, b);
  }
};

struct AsyncMix : Salted {
  using Salted::Salted;
  void operator()(Runtime& runtime, const Box& a, const Box& b,
                  Promise<Box> mixed, Promise<Box> own) const {
    Schedule(runtime, [this, &a, &b, mixed = std::move(mixed),
                       own = std::move(own)]() mutable {
      own.Set(MakeRef<Box>(salt));
      mixed.Set(MixBoxes(a, b));
    });
  }
};

// Reads a box some time, and gives nothing.
struct Peek : Salted {
  using Salted::Salted;
  void operator()(Runtime& runtime, const Box& box, Promise<void> done) const {
    Schedule(runtime, [&box, done = std::move(done)]() mutable {
      EXPECT_GE(box.value, 0);
      done.Set(Chain());
    });
  }
};

struct CountDown : Salted {
  using Salted::Salted;
  void operator()(Runtime& runtime, int32_t left, Promise<int32_t> next,
                  Promise<bool> more) const {
    Schedule(runtime,
             [left, next = std::move(next), more = std::move(more)]() mutable {
               more.Set(left > 1);
               next.Set(left - 1);
             });
  }
};

struct Number : Salted {
  using Salted::Salted;
  int32_t operator()() const { return salt; }
};

bool IsOdd(const Box& box) { return box.value % 2 == 1; }
bool IsPositive(int32_t x) { return x > 0; }
Chain Use(const Box&) { return {}; }
Ref<Box> MakeBox() { return MakeRef<Box>(3); }

// What a box holds, or nothing for an error.
using Outcome = std::optional<int64_t>;
using Pair = std::pair<Outcome, Outcome>;
// Of the ops that fail, by line, each time that they do.
using Failures = std::multiset<std::string>;
using Meaning = std::function<Pair(Pair, Failures&)>;

// Writes a program in which every op that has a body maps two boxes to two.
class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {
    const Callee top = AddFunction(/*depth=*/3);
    const uint32_t first =
        source.Call("tfrt.call", {0, 1}, kPair, {Refer("callee", top)});
    source.Return({first, first + 1});
    meaning = top.meaning;
  }

  TestProgram source{kPair};
  Meaning meaning;

 private:
  using Values = TestProgram::Values;
  static inline const TestProgram::Types kPair = {kBox, kBox};

  struct Callee {
    bef::FunctionAttributeT reference;
    Meaning meaning;
  };
  // The two boxes that an op or a body gives.
  struct Part {
    Values results;
    Meaning meaning;
  };

  int Below(int limit) { return random_() % limit; }
  bef::NamedAttribute Salt(int64_t salt) {
    return source.Integer("salt", salt);
  }
  bef::NamedAttribute Refer(std::string_view name, const Callee& callee) {
    return source.Attribute(name, callee.reference);
  }
  uint32_t AddNumber(int value) {
    return source.Call("number", {}, {"i32"}, {Salt(value)});
  }
  static Values PairAt(uint32_t first) { return {first, first + 1}; }

  Callee AddFunction(int depth) {
    source.Begin(kPair);
    const Part body = AddOps({0, 1}, depth);
    return {source.EndFunction(body.results), body.meaning};
  }

  Part AddOps(Values boxes, int depth) {
    struct Step {
      int a, b;
      Meaning meaning;
    };
    std::vector<Step> steps;
    for (int count = Below(7); count > 0; --count) {
      const int a = Below(boxes.size());
      const int b = Below(boxes.size());
      const Part op = AddOp(boxes[a], boxes[b], depth);
      boxes.insert(boxes.end(), op.results.begin(), op.results.end());
      steps.push_back({a, b, op.meaning});
    }
    const int first = boxes.size() - 2;
    const int second = Below(boxes.size());
    return {{boxes[first], boxes[second]}, [=](Pair in, Failures& failures) {
              std::vector values = {in.first, in.second};
              for (const Step& step : steps) {
                Pair out;
                if (values[step.a] && values[step.b]) {
                  out =
                      step.meaning({values[step.a], values[step.b]}, failures);
                }
                values.insert(values.end(), {out.first, out.second});
              }
              return Pair(values[first], values[second]);
            }};
  }

  // Both results are errors if either operand is.
  Part AddOp(uint32_t a, uint32_t b, int depth) {
    switch (Below(depth > 0 ? 11 : 3)) {
      case 0:
      case 1:
        return AddMix(a, b, /*async=*/false);
      case 2:
      case 3:
        return AddMix(a, b, /*async=*/true);
      case 4: {
        const Callee callee = AddFunction(depth - 1);
        return {PairAt(source.Call("tfrt.call", {a, b}, kPair,
                                   {Refer("callee", callee)})),
                callee.meaning};
      }
      case 5:
        return AddBranch(a, b, depth - 1);
      case 6:
        return AddRepeat(a, b, depth - 1);
      case 7:
        return AddWhile(a, b, depth - 1);
      case 8: {
        source.Begin(kPair);
        const Part body = AddOps({0, 1}, depth - 1);
        const uint32_t region = source.EndRegion(body.results);
        return {PairAt(source.Call("tfrt_test.do.async", {a, b}, kPair, {},
                                   {region})),
                body.meaning};
      }
      case 9:
        return AddParallelFor(a, b, depth - 1);
      default:
        return AddOnce(a, b);
    }
  }

  Part AddMix(uint32_t a, uint32_t b, bool async) {
    const int64_t salt = Below(1000);
    if (Below(4) == 0) source.Call("peek", {a}, {}, {Salt(Below(8))});
    const uint32_t mixed =
        source.Call(async ? "async" : "sync", {a, b},
                    TestProgram::Types(1 + async, kBox), {Salt(salt)});
    const std::string line =
        "test.mlir:" + std::to_string(source.op_count()) + ":1";
    return {{mixed, mixed + async}, [=](Pair in, Failures& failures) {
              const Outcome out = Mix(salt, *in.first, *in.second);
              if (!out) failures.insert(line);
              return Pair(out, async ? salt : out);
            }};
  }

  Part AddBranch(uint32_t a, uint32_t b, int depth) {
    const Callee odd = AddFunction(depth);
    const Callee even = AddFunction(depth);
    const uint32_t condition = source.Call("is_odd", {a}, {"i1"});
    return {PairAt(source.Call(
                "tfrt.cond", {condition, a, b}, kPair,
                {Refer("a_true_fn", odd), Refer("b_false_fn", even)})),
            [=](Pair in, Failures& failures) {
              return (*in.first % 2 ? odd : even).meaning(in, failures);
            }};
  }

  // Innermost loops may be long enough to give way to other work.
  int PickCount(int depth) {
    return Below(depth == 0 && Below(4) == 0 ? 100 : 4);
  }

  static Meaning Repeated(int count, const Meaning& body) {
    return [=](Pair carried, Failures& failures) {
      for (int i = 0; i < count; ++i) carried = body(carried, failures);
      return carried;
    };
  }

  Part AddRepeat(uint32_t a, uint32_t b, int depth) {
    const int count = PickCount(depth);
    source.Begin(kPair);
    const Part body = AddOps({0, 1}, depth);
    const uint32_t region = source.EndRegion(body.results);
    return {PairAt(source.Call("tfrt.repeat.i32", {AddNumber(count), a, b},
                               kPair, {}, {region})),
            Repeated(count, body.meaning)};
  }

  Part AddWhile(uint32_t a, uint32_t b, int depth) {
    const TestProgram::Types carried = {"i32", kBox, kBox};
    source.Begin(carried);
    const Part body = AddOps({1, 2}, depth);
    const uint32_t next =
        source.Call("count_down", {0}, {"i32", "i1"}, {Salt(Below(8))});
    const Callee callee{
        source.EndFunction({next, body.results[0], body.results[1], next + 1}),
        nullptr};
    const int count = PickCount(depth);
    const uint32_t left = AddNumber(count);
    const uint32_t condition = source.Call("is_positive", {left}, {"i1"});
    return {PairAt(source.Call("tfrt.while", {condition, left, a, b}, carried,
                               {Refer("body_fn", callee)}) +
                   1),
            Repeated(count, body.meaning)};
  }

  // Gives its operands, once every block has made its first result.
  Part AddParallelFor(uint32_t a, uint32_t b, int depth) {
    source.Begin({"i32", "i32", kBox, kBox});
    const Part body = AddOps({2, 3}, depth);
    const uint32_t region =
        source.EndRegion({source.Call("use", {body.results[0]}, {kChain})});
    const int count = Below(4);
    const uint32_t done =
        source.Call("tfrt.parallel_for.i32",
                    {AddNumber(0), AddNumber(count), AddNumber(1), a, b},
                    {kChain}, {}, {region});
    return {PairAt(source.Call("tfrt.alias.value", {done, a, b}, kPair)),
            [=](Pair in, Failures& failures) {
              Pair out = in;
              for (int i = 0; i < count; ++i) {
                if (!body.meaning(in, failures).first) out = {};
              }
              return out;
            }};
  }

  // Gives a box that the whole request shares, and the second operand.
  Part AddOnce(uint32_t a, uint32_t b) {
    if (!shared_) {
      source.Begin({});
      shared_ = {source.EndFunction({source.Call("make", {}, {kBox})}),
                 nullptr};
    }
    const uint32_t box =
        source.Call("tfrt.once", {}, {kBox}, {Refer("function", *shared_)});
    const uint32_t used = source.Call("use", {a}, {kChain});
    return {PairAt(source.Call("tfrt.alias.value", {used, box, b}, kPair)),
            [](Pair in, Failures&) { return Pair(3, in.second); }};
  }

  std::mt19937 random_;
  std::optional<Callee> shared_;
};

class StressTest : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    ASSERT_EQ(RegisterControlKernels(registry_), absl::OkStatus());
    ASSERT_EQ(registry_.Add({{"sync", kStatefulKernel<SyncMix>},
                             {"async", kStatefulKernel<AsyncMix>},
                             {"peek", kStatefulKernel<Peek>},
                             {"count_down", kStatefulKernel<CountDown>},
                             {"number", kStatefulKernel<Number>},
                             {"is_odd", kKernel<IsOdd>},
                             {"is_positive", kKernel<IsPositive>},
                             {"use", kKernel<Use>},
                             {"make", kKernel<MakeBox>}}),
              absl::OkStatus());
  }

  void CallAndCheck(const Function& function, const Meaning& meaning,
                    std::mt19937& random) {
    const Ref<Box> a = MakeRef<Box>(random() % 1000);
    const Ref<Box> b = MakeRef<Box>(random() % 1000);
    Failures expected_failures;
    const Pair expected = meaning({a->value, b->value}, expected_failures);

    Failures failures;
    RequestOptions options{.on_failure = [&](const absl::Status& error) {
      failures.insert(LocationOf(error));
    }};
    enum { kByDeadline, kByFlag, kByCall, kWayCount = 6 };
    const int cancellation = random() % kWayCount;
    const std::chrono::microseconds delay(random() % 300);
    std::atomic<bool> flag = false;
    if (cancellation == kByFlag) options.cancellation = &flag;
    if (cancellation == kByDeadline) {
      options.deadline = std::chrono::steady_clock::now() + delay;
    }
    Request request(std::move(options));
    std::jthread canceller;
    if (cancellation == kByFlag || cancellation == kByCall) {
      canceller = std::jthread([&] {
        std::this_thread::sleep_for(delay / 4);
        cancellation == kByFlag ? flag.store(true) : request.Cancel();
      });
    }

    const Value arguments[] = {{kBox, *a}, {kBox, *b}};
    Result results[2];
    // With one thread, tasks run only while a caller waits.
    if (GetParam() == 1 || random() % 2 == 0) {
      EXPECT_EQ(function.Call(request, arguments, results), absl::OkStatus());
    } else {
      std::promise<void> done;
      const std::future<void> ended = done.get_future();
      function.body().Start(
          request, arguments, results,
          [done = std::move(done)]() mutable { done.set_value(); });
      ended.wait();
    }

    const bool may_be_cancelled = cancellation <= kByCall;
    auto check = [&](const Result& result, Outcome outcome) {
      if (result.status.ok()) {
        EXPECT_EQ(result.value.As<Box>().value, outcome);
      } else if (result.status.message() == "unlucky") {
        EXPECT_EQ(outcome, std::nullopt);
      } else {
        ASSERT_TRUE(may_be_cancelled && request.cancelled()) << result.status;
        EXPECT_EQ(result.status, request.reason());
        ++cancelled_count_;
      }
    };
    check(results[0], expected.first);
    check(results[1], expected.second);
    EXPECT_TRUE(std::ranges::includes(expected_failures, failures));
    if (!may_be_cancelled) EXPECT_EQ(failures, expected_failures);
    failure_count_ += failures.size();
  }

  Runtime runtime_{WorkQueue::Create(GetParam(), /*max_blocking_threads=*/4)};
  KernelRegistry registry_;
  std::atomic<int> cancelled_count_ = 0;
  std::atomic<int> failure_count_ = 0;
};

TEST_P(StressTest, RandomProgramsMatchEvaluationInOrder) {
  // --gtest_repeat with --gtest_shuffle tries other programs each time.
  const int first_seed = GTEST_FLAG_GET(shuffle)
                             ? testing::UnitTest::GetInstance()->random_seed()
                             : 0;
  for (int seed = first_seed; seed < first_seed + 100; ++seed) {
    Generator generator(seed);
    const std::unique_ptr<Program> program =
        Program::Load(generator.source.Open().value(), registry_, runtime_)
            .value();
    std::vector<std::jthread> callers(8);
    for (size_t caller = 0; caller < callers.size(); ++caller) {
      callers[caller] = std::jthread([&, caller] {
        std::mt19937 random(seed * 8 + caller);
        for (int call = 0; call < 4; ++call) {
          CallAndCheck(program->functions().front(), generator.meaning, random);
        }
      });
    }
    callers.clear();
    EXPECT_EQ(live_boxes, 0);
    ASSERT_FALSE(HasFailure()) << "seed " << seed;
  }
  EXPECT_GT(cancelled_count_, 0);
  EXPECT_GT(failure_count_, 0);
}

INSTANTIATE_TEST_SUITE_P(Threads, StressTest, testing::Values(1, 2, 5));

}  // namespace
}  // namespace befrt
