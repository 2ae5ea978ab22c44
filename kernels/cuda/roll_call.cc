#include "kernels/cuda/roll_call.h"

#include "absl/strings/str_format.h"

namespace befrt::cuda {

absl::Status RollCall::Answer(int rank, int count, CUdevice device,
                              absl::Duration patience) {
  const absl::MutexLock lock(&mutex_);
  if (IsComplete()) {
    return absl::InvalidArgumentError(
        "the id already names a communicator; each needs an id of its own");
  }
  if (failure_.ok()) failure_ = Add(rank, count, device);
  if (!mutex_.AwaitWithTimeout(absl::Condition(this, &RollCall::IsOver),
                               patience)) {
    failure_ = absl::DeadlineExceededError(absl::StrFormat(
        "only %d of %d ranks have joined the communicator after %s",
        devices_.size(), count_, absl::FormatDuration(patience)));
  }
  return failure_;
}

absl::Status RollCall::Add(int rank, int count, CUdevice device) {
  if (rank < 0 || rank >= count) {
    return absl::InvalidArgumentError(
        absl::StrFormat("rank %d is not among the %d ranks", rank, count));
  }
  if (count_ != 0 && count_ != count) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "rank %d counts %d ranks, but another counts %d", rank, count, count_));
  }
  if (devices_.contains(rank)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("rank %d joins the communicator twice", rank));
  }
  for (const auto& [other, its_device] : devices_) {
    if (its_device != device) continue;
    return absl::InvalidArgumentError(absl::StrFormat(
        "ranks %d and %d are on the same GPU, but each needs its own", other,
        rank));
  }
  count_ = count;
  devices_[rank] = device;
  return absl::OkStatus();
}

bool RollCall::IsComplete() const {
  return count_ != 0 && std::ssize(devices_) == count_;
}

bool RollCall::IsOver() const { return IsComplete() || !failure_.ok(); }

}  // namespace befrt::cuda
