// Where the ranks of a communicator meet before they enter NCCL, which would
// wait for ever for a missing one. Any thread may use it.
#pragma once

#include <cuda.h>

#include <map>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace befrt::cuda {

class RollCall {
 public:
  // Blocks until `count` distinct ranks on distinct GPUs have answered. One
  // rank's failure is that of all.
  absl::Status Answer(int rank, int count, CUdevice device,
                      absl::Duration patience);

 private:
  absl::Status Add(int rank, int count, CUdevice device)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool IsComplete() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool IsOver() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  int count_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<int, CUdevice> devices_ ABSL_GUARDED_BY(mutex_);
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace befrt::cuda
