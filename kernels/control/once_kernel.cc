#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "bef/status_macros.h"
#include "kernels/control/bodies.h"
#include "kernels/control/control_kernels.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

// The results of one function, and the ops that wait for them.
class Memo {
 public:
  // Returns whether the caller is the first, and must call the function.
  bool Join(Promises promises) {
    std::lock_guard lock(mutex_);
    if (results_) {
      promises.Set(*results_);
      return false;
    }
    waiters_.push_back(std::move(promises));
    return waiters_.size() == 1;
  }

  // The memo may be gone by the time this returns.
  void Fill(std::vector<Result> results, bool keep) {
    std::vector<Promises> waiters;
    {
      std::lock_guard lock(mutex_);
      if (keep) results_ = results;
      waiters.swap(waiters_);
    }
    // The last post may end the request, after which no handle should remain.
    for (Promises& waiter : std::span(waiters).subspan(1)) waiter.Set(results);
    waiters.front().Set(std::move(results));
  }

 private:
  std::mutex mutex_;
  std::optional<std::vector<Result>> results_;
  std::vector<Promises> waiters_;
};

class Once {
 public:
  absl::Status Prepare(LoadContext& context) {
    BEFRT_ASSIGN_OR_RETURN(callee_,
                           CheckBody(context.Callee("function"), context));
    if (callee_->Reaches(context.body())) {
      return absl::InvalidArgumentError(
          "the function leads back to this op, so it would wait for itself");
    }
    key_ = absl::StrFormat("%p", callee_);
    return absl::OkStatus();
  }

  void operator()(Runtime& runtime, Request& request, Variadic<Value> operands,
                  Promises promises) const {
    Memo& memo = request.resources().Get<Memo>(key_);
    if (!memo.Join(std::move(promises))) return;
    // As a task, so that one function's use of another takes no native stack.
    runtime.work_queue().Enqueue([this, &request, &memo,
                                  arguments = CopyValues(operands)] {
      StartBody(*callee_, request, arguments,
                [&request, &memo](std::vector<Result> results) {
                  // The resources may serve later requests.
                  memo.Fill(std::move(results), /*keep=*/!request.cancelled());
                });
    });
  }

 private:
  const Body* callee_ = nullptr;
  std::string key_;
};

}  // namespace

absl::Status RegisterOnceKernel(KernelRegistry& registry) {
  return registry.Add({{"tfrt.once", kStatefulKernel<Once>}});
}

}  // namespace befrt
