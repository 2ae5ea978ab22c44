// Callbacks, lifetimes, cancellation and deadlines.

#include <atomic>
#include <chrono>
#include <functional>
#include <semaphore>
#include <thread>

#include "include/befrt/plugin.h"
#include "runtime/api/test_support.h"

namespace befrt::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Optional;

// What the kernel test.hook does, besides adding one to its operand.
std::function<void()> hook;
std::atomic<int> hook_count = 0;

void RegisterHook(BefrtRegistry* registry) {
  BefrtKernel kernel = {};
  kernel.struct_size = sizeof(kernel);
  kernel.name = "test.hook";
  kernel.signature = "(i32) -> (i32)";
  kernel.mode = BEFRT_BLOCKING;
  kernel.run = [](BefrtCall* call) -> BefrtCode {
    ++hook_count;
    hook();
    *static_cast<int32_t*>(call->results[0].scalar) =
        *static_cast<int32_t*>(call->operands[0].scalar) + 1;
    return BEFRT_OK;
  };
  registry->add_kernel(registry, &kernel);
}

// Gives its argument plus two.
Function LoadTwoHooks(
    const Runtime& runtime, std::function<void()> action = [] {}) {
  static const std::string bef = Translate(R"(
func.func @main(%0: i32) -> i32 {
  %1 = "test.hook"(%0) : (i32) -> i32
  %2 = "test.hook"(%1) : (i32) -> i32
  tfrt.return %2 : i32
})");
  hook = std::move(action);
  hook_count = 0;
  runtime.AddPlugin({sizeof(BefrtPlugin), BEFRT_PLUGIN_ABI, RegisterHook});
  return LoadMain(runtime, bef);
}

// The parameter is the number of threads.
class AnyThreadsTest : public testing::TestWithParam<int> {
 protected:
  Runtime runtime_{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(, AnyThreadsTest, testing::Values(1, 3));

TEST_P(AnyThreadsTest, ManyCallsAreInFlightAtOnce) {
  const Function step = LoadMain(runtime_, Compile(kStep));
  const Array x = MakeArray(runtime_, {1, 2, 3, 4});
  std::vector<std::future<Outcome>> outcomes(500);
  for (int i = 0; i < outcomes.size(); ++i) {
    outcomes[i] = CallLater(step, {x, MakeArray(runtime_, Floats(4, i))});
  }
  for (int i = 0; i < outcomes.size(); ++i) {
    EXPECT_THAT(outcomes[i].get().results.at(0).Read<float>(),
                ElementsAre(i, 2 * i, 3 * i, 4 * i));
  }
  EXPECT_THAT(
      [&] { step.CallAsync({x}, [](const auto&, const auto&) { FAIL(); }); },
      Fails(BEFRT_INVALID_ARGUMENT, "has 2 parameters"));
}

TEST_P(AnyThreadsTest, ACallbackMayMakeTheNextCall) {
  const int steps = GetParam() == 1 ? 100'000 : 1000;
  const Function function = LoadTwoHooks(runtime_);
  const auto done = std::make_shared<std::promise<int32_t>>();
  Function::Callback next = [&, done](const std::vector<Array>& results,
                                      const std::optional<Error>&) {
    if (*results.at(0).data<int32_t>() < 2 * steps)
      return function.CallAsync(results, next);
    done->set_value(*function.Call(results)[0].data<int32_t>());
  };
  std::future<int32_t> last = done->get_future();
  function.CallAsync({runtime_.Scalar(0)}, next);
  EXPECT_EQ(last.get(), 2 * steps + 2);
}

TEST_P(AnyThreadsTest, CancellingSkipsTheKernelsThatAreLeft) {
  const Cancellation cancellation;
  const Function function =
      LoadTwoHooks(runtime_, [&] { cancellation.Cancel(); });
  const std::vector<Array> zero = {runtime_.Scalar(0)};
  EXPECT_THAT([&] { function.Call(zero, {.cancellation = cancellation}); },
              Fails(BEFRT_CANCELLED, "Cancelled"));
  EXPECT_EQ(hook_count, 1);
  EXPECT_THAT(
      CallLater(function, zero, {.cancellation = cancellation}).get().error,
      Optional(IsError(BEFRT_CANCELLED, "Cancelled")));
  EXPECT_EQ(hook_count, 1);
  EXPECT_EQ(*function.Call(zero)[0].data<int32_t>(), 2);
}

TEST_P(AnyThreadsTest, ADeadlineSkipsTheKernelsThatAreLeft) {
  const Function function =
      LoadTwoHooks(runtime_, [] { std::this_thread::sleep_for(20ms); });
  const std::vector<Array> zero = {runtime_.Scalar(0)};
  EXPECT_THAT([&] { function.Call(zero, {.timeout = 10ms}); },
              Fails(BEFRT_DEADLINE_EXCEEDED, "Deadline"));
  EXPECT_LE(hook_count.exchange(0), 1);
  EXPECT_THAT(CallLater(function, zero, {.timeout = 10ms}).get().error,
              Optional(IsError(BEFRT_DEADLINE_EXCEEDED, "Deadline")));
  EXPECT_LE(hook_count, 1);
  EXPECT_EQ(
      *function.Call(zero, {.timeout = std::chrono::nanoseconds::max()})[0]
           .data<int32_t>(),
      2);
}

TEST(OneThreadTest, KernelsAndCallbacksRunOnTheCallersThread) {
  const int before = ThreadCount();
  const auto caller = std::this_thread::get_id();
  const Runtime runtime(1);
  const Function function = LoadTwoHooks(runtime, [&] {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_LE(ThreadCount(), before);
  });
  int32_t result = 0;
  function.CallAsync(
      {runtime.Scalar(0)},
      [&](const std::vector<Array>& results, const std::optional<Error>&) {
        hook();
        result = *results.at(0).data<int32_t>();
      },
      {.cancellation = Cancellation(), .timeout = 1h});
  EXPECT_EQ(result, 2);
}

TEST(LifetimeTest, EverythingMayBeReleasedWhileACallRuns) {
  for (int i = 0; i < 20; ++i) {
    std::counting_semaphore<2> gate(0);
    std::future<Outcome> outcome;
    {
      const Runtime runtime(2);
      outcome =
          CallLater(LoadTwoHooks(runtime, [&] { gate.acquire(); }),
                    {runtime.Scalar(i)}, {.cancellation = Cancellation()});
    }
    gate.release(2);
    EXPECT_EQ(*outcome.get().results.at(0).data<int32_t>(), i + 2);
  }
}

TEST(LifetimeTest, ACallbackMayEndTheRuntime) {
  for (int i = 0; i < 20; ++i) {
    std::counting_semaphore<2> gate(0);
    const auto done = std::make_shared<std::promise<int32_t>>();
    std::future<int32_t> result = done->get_future();
    {
      const Runtime runtime(2);
      LoadTwoHooks(runtime, [&] { gate.acquire(); })
          .CallAsync({runtime.Scalar(i)}, [done](std::vector<Array> results,
                                                 const std::optional<Error>&) {
            const int32_t value = *results.at(0).data<int32_t>();
            results.clear();  // The last reference to the runtime.
            done->set_value(value);
          });
    }
    gate.release(2);
    EXPECT_EQ(result.get(), i + 2);
  }
}

}  // namespace
}  // namespace befrt::test
