#include <list>
#include <mutex>
#include <optional>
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

// The results of one function, and the ops that wait for them. These may be of
// several requests, so one that is cancelled leaves the call to the next.
class Memo {
 public:
  struct Waiter {
    Request& request;
    std::vector<Value> arguments;
    Promises promises;
  };

  void Join(const Body& body, WorkQueue& queue, Waiter waiter) {
    std::lock_guard lock(mutex_);
    if (results_) return waiter.promises.Set(*results_);
    waiters_.push_back(std::move(waiter));
    if (waiters_.size() == 1) CallForFirst(body, queue);
  }

 private:
  // Requires the mutex. The call is a task, so that one function's use of
  // another takes no native stack.
  void CallForFirst(const Body& body, WorkQueue& queue) {
    queue.Enqueue([this, &body, &queue, &first = waiters_.front()] {
      StartBody(body, first.request, first.arguments,
                [this, &body, &queue](std::vector<Result> results) {
                  End(body, queue, std::move(results));
                });
    });
  }

  // The memo may be gone by the time this returns.
  void End(const Body& body, WorkQueue& queue, std::vector<Result> results) {
    std::list<Waiter> served;
    {
      std::lock_guard lock(mutex_);
      if (waiters_.front().request.cancelled()) {
        served.splice(served.end(), waiters_, waiters_.begin());
        if (!waiters_.empty()) CallForFirst(body, queue);
      } else {
        results_ = results;
        served.swap(waiters_);
      }
    }
    // The last post may end a request, after which no handle should remain.
    for (; served.size() > 1; served.pop_front()) {
      served.front().promises.Set(results);
    }
    served.front().promises.Set(std::move(results));
  }

  std::mutex mutex_;
  std::optional<std::vector<Result>> results_;
  std::list<Waiter> waiters_;
};

class Once {
 public:
  absl::Status Prepare(LoadContext& context) {
    BEFRT_ASSIGN_OR_RETURN(callee_,
                           CheckBody(context.Callee("function"), context));
    if (callee_->recursion_group() == context.body().recursion_group()) {
      return absl::InvalidArgumentError(
          "the function leads back to this op, so it would wait for itself");
    }
    key_ = absl::StrFormat("%p", callee_);
    return absl::OkStatus();
  }

  void operator()(Runtime& runtime, Request& request, Variadic<Value> operands,
                  Promises promises) const {
    request.resources().Get<Memo>(key_).Join(
        *callee_, runtime.work_queue(),
        {request, CopyValues(operands), std::move(promises)});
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
