// Lets threads and streams share a library's handle, which enqueues on
// whichever stream it was told of last.
#pragma once

#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "kernels/cuda/context.h"
#include "kernels/cuda/stream.h"

namespace befrt::cuda {

class Turns {
 public:
  // `context` is the handle's. With an event for its own use, the device too
  // finishes one turn before it starts the next: for a handle that has scratch
  // memory of its own.
  explicit Turns(Context& context, Ref<Event> turn_ended = nullptr)
      : context_(context), turn_ended_(std::move(turn_ended)) {}

  // Calls `enqueue` in the context, while no other thread is in a turn.
  absl::Status Take(const Stream& stream,
                    absl::FunctionRef<absl::Status()> enqueue);

 private:
  const Ref<Context> context_;
  const Ref<Event> turn_ended_;
  absl::Mutex mutex_;
  bool recorded_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace befrt::cuda
