// One rank's NCCL communicator: `!tfrt_gpu.ccl.handle`. Operations are recorded
// on it, and then enqueued together. Any thread may use it.
//
// Create and Execute may wait for the other ranks, so each rank calls them on a
// blocking thread of its own.
#pragma once

#include <nccl.h>

#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "kernels/cuda/context.h"
#include "kernels/cuda/device_buffer.h"
#include "kernels/cuda/stream.h"
#include "runtime/object.h"

namespace befrt::cuda {

// A rank's part in one operation. The sizes of the buffers give the counts.
struct Collective {
  enum class Kind {
    kAllGather,
    kAllReduce,
    kAllToAll,
    kReduceScatter,
    kSend,  // It has no output,
    kRecv,  // and this no input.
  };

  Kind kind;
  Ref<DeviceBuffer> input, output;
  ncclDataType_t type;
  ncclRedOp_t reduction = ncclSum;
  int peer = 0;
};

class Communicator final : public Object {
 public:
  static constexpr std::string_view kTypeName = "!tfrt_gpu.ccl.handle";

  // What the ranks of a new communicator share.
  static absl::StatusOr<ncclUniqueId> NewId();
  static absl::StatusOr<Ref<Communicator>> Create(Context& context, int rank,
                                                  int count,
                                                  const ncclUniqueId& id);

  Communicator(Owned<ncclComm_t> handle, int rank, int count)
      : handle_(std::move(handle)), rank_(rank), count_(count) {}

  // Checks the buffers' GPU, the sizes, the overlap and the peer. Never blocks.
  absl::Status Record(Collective collective);
  // Enqueues what has been recorded since the last time, as one group.
  absl::Status Execute(const Stream& stream);

 private:
  absl::Status Check(const Collective& collective) const;
  absl::Status Enqueue(const Collective& collective, CUstream stream) const;

  const Owned<ncclComm_t> handle_;
  const int rank_, count_;
  // NCCL serves one thread at a time for each communicator.
  absl::Mutex library_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  absl::Mutex mutex_;
  std::vector<Collective> recorded_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace befrt::cuda
