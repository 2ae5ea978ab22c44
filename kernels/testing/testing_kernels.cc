#include "kernels/testing/testing_kernels.h"

#include <chrono>
#include <cstdint>
#include <random>
#include <thread>
#include <tuple>
#include <utility>

#include "bef/status_macros.h"
#include "kernels/basic/wrapping.h"
#include "kernels/print_line.h"
#include "kernels/testing/handle_kernels.h"
#include "runtime/runtime.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

Chain PrintHello() {
  PrintLine("hello host executor!");
  return {};
}

template <typename T>
std::tuple<T, T, T> Count3(T x) {
  return {WrappingAdd<T>(x, 1), WrappingAdd<T>(x, 2), WrappingAdd<T>(x, 3)};
}

// Stands for a slow computation, so it keeps its thread.
template <typename T>
class CopyWithDelay {
 public:
  explicit CopyWithDelay(LoadContext& context) {
    context.set_serial_cost_ns((kMinDelayNs + kMaxDelayNs) / 2);
  }
  T operator()(T value) const {
    thread_local std::minstd_rand random;
    std::uniform_int_distribution delay_ns(kMinDelayNs, kMaxDelayNs);
    std::this_thread::sleep_for(std::chrono::nanoseconds(delay_ns(random)));
    return value;
  }

 private:
  static constexpr int kMinDelayNs = 1'000'000;
  static constexpr int kMaxDelayNs = 10'000'000;
};

void AsyncAdd(Runtime& runtime, int32_t a, int32_t b, Promise<int32_t> sum) {
  runtime.work_queue().Enqueue(
      [a, b, sum = std::move(sum)]() mutable { sum.Set(WrappingAdd(a, b)); });
}

void AsyncCopy(Runtime& runtime, int32_t value, Promise<int32_t> copy) {
  AsyncAdd(runtime, value, 0, std::move(copy));
}

class AsyncConstant {
 public:
  explicit AsyncConstant(LoadContext& context)
      : value_(context.Attribute<int32_t>("value")) {}
  void operator()(Runtime& runtime, Promise<int32_t> result) const {
    AsyncCopy(runtime, value_, std::move(result));
  }

 private:
  int32_t value_;
};

void Sink(Variadic<Value>) {}

void AsyncSink(Runtime& runtime, Variadic<Value>, Promise<Chain> done) {
  runtime.work_queue().Enqueue(
      [done = std::move(done)]() mutable { done.Set(Chain()); });
}

absl::StatusOr<int32_t> Fail() {
  return absl::InternalError("something bad happened");
}

// A Jump may stand for results of any types.
absl::StatusOr<Jump> FailAnyResults() { return Fail().status(); }

void PartialFail(Promise<int32_t> first, Promise<int32_t> second) {
  first.Set(1);
  second.Set(Fail());
}

void FailLaterUnlessZero(Runtime& runtime, int32_t value,
                         Promise<int32_t> result) {
  runtime.work_queue().Enqueue([value, result = std::move(result)]() mutable {
    if (value == 0) return result.Set(0);
    result.Fail(absl::InternalError("something bad happened asynchronously"));
  });
}

void FailLater(Runtime& runtime, Promise<int32_t> result) {
  FailLaterUnlessZero(runtime, 1, std::move(result));
}

}  // namespace

absl::Status RegisterTestingKernels(KernelRegistry& registry) {
  BEFRT_RETURN_IF_ERROR(RegisterHandleKernels(registry));
  return registry.Add({
      {"tfrt_test.print_hello", kKernel<PrintHello>},
      {"tfrt_test.count3.i32", kKernel<Count3<int32_t>>},
      {"tfrt_test.count3.i64", kKernel<Count3<int64_t>>},
      {"tfrt_test.copy.with_delay.i32",
       kStatefulKernel<CopyWithDelay<int32_t>>},
      {"tfrt_test.copy.with_delay.i64",
       kStatefulKernel<CopyWithDelay<int64_t>>},
      {"tfrt_test.async_add.i32", kKernel<AsyncAdd>},
      {"tfrt_test.async_copy.i32", kKernel<AsyncCopy>},
      {"tfrt_test.async_constant.i32", kStatefulKernel<AsyncConstant>},
      {"tfrt_test.fail", kKernel<FailAnyResults>},
      {"tfrt_test.partial_fail", kKernel<PartialFail>},
      {"tfrt_test.report_error_async", kKernel<FailLater>},
      {"tfrt_test.report_error_concrete_async", kKernel<FailLaterUnlessZero>},
      {"tfrt_test.report_error_indirect_async", kKernel<FailLaterUnlessZero>},
      {"native_sink", kKernel<Sink>},
      {"native_async_sink", kKernel<AsyncSink>},
      {"native_add", kKernel<WrappingAdd<int32_t>>},
      {"native_async_add", kKernel<AsyncAdd>},
      {"native_error", kKernel<Fail>},
  });
}

}  // namespace befrt
