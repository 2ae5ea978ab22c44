#include "runtime/body.h"

#include <memory>

#include "runtime/execution.h"

namespace befrt {

void Body::Call(Request& request, std::span<const Value> arguments,
                std::span<Result> results) const {
  if (!plan_.straight) {
    return runtime_.work_queue().Await([&](Task finish) {
      Start(request, arguments, results, std::move(finish));
    });
  }
  std::unique_ptr<Execution> execution = TakeExecution(request);
  execution->RunStraight(plan_, arguments, results);
  executions_.Return(std::move(execution));
}

void Body::Start(Request& request, std::span<const Value> arguments,
                 std::span<Result> results, Task done) const {
  TakeExecution(request).release()->Start(plan_, arguments, results,
                                          std::move(done));
}

std::unique_ptr<Execution> Body::TakeExecution(Request& request) const {
  std::unique_ptr<Execution> execution = executions_.Take();
  if (!execution) [[unlikely]] {
    execution = std::make_unique<Execution>(runtime_, executions_);
  }
  execution->set_request(request);
  return execution;
}

}  // namespace befrt
