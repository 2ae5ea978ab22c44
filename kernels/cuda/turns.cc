#include "kernels/cuda/turns.h"

#include "bef/status_macros.h"

namespace befrt::cuda {

absl::Status Turns::Take(const Stream& stream,
                         absl::FunctionRef<absl::Status()> enqueue) {
  BEFRT_RETURN_IF_ERROR(stream.context().ExpectOwns("handle", *context_));
  const absl::MutexLock lock(&mutex_);
  if (recorded_) BEFRT_RETURN_IF_ERROR(stream.Wait(*turn_ended_));
  BEFRT_RETURN_IF_ERROR(context_->Call(enqueue));
  if (!turn_ended_) return absl::OkStatus();
  BEFRT_RETURN_IF_ERROR(stream.Record(*turn_ended_));
  recorded_ = true;
  return absl::OkStatus();
}

}  // namespace befrt::cuda
