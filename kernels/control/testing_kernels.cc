#include <chrono>
#include <cstdint>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "bef/status_macros.h"
#include "kernels/control/bodies.h"
#include "kernels/control/control_kernels.h"
#include "kernels/print_line.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

class DoAsync {
 public:
  absl::Status Prepare(LoadContext& context) {
    BEFRT_ASSIGN_OR_RETURN(body_, CheckBody(context.Region(0), context));
    return absl::OkStatus();
  }

  void operator()(Runtime& runtime, Request& request, Variadic<Value> operands,
                  Promises promises) const {
    runtime.work_queue().Enqueue([this, &request,
                                  arguments = CopyValues(operands),
                                  promises = std::move(promises)]() mutable {
      StartBody(*body_, request, arguments,
                [promises =
                     std::move(promises)](std::vector<Result> results) mutable {
                  promises.Set(std::move(results));
                });
    });
  }

 private:
  const Body* body_ = nullptr;
};

std::tuple<int32_t, Chain> Cancel(Request& request) {
  request.Cancel();
  return {0, {}};
}

template <typename T>
void Sleep(Runtime& runtime, int32_t microseconds, Promise<T> done) {
  runtime.work_queue().EnqueueBlocking(
      [microseconds, done = std::move(done)]() mutable {
        std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
        PrintLine("Slept for %d microseconds", microseconds);
        done.Set(Chain());
      });
}

}  // namespace

absl::Status RegisterControlTestingKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt_test.do.async", kStatefulKernel<DoAsync>},
      {"tfrt_test.cancel", kKernel<Cancel>},
      {"tfrt_test.identity", kStatefulKernel<Forward<Chain>>},
      {"tfrt_test.multi_arg_result", kStatefulKernel<Forward<>>},
      {"tfrt_test.blocking.usleep", kKernel<Sleep<Chain>>},
      {"tfrt_test.usleep", kKernel<Sleep<void>>},
  });
}

}  // namespace befrt
