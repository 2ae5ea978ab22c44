#include "kernels/cuda/ccl_kernels.h"

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "bef/status_macros.h"
#include "kernels/cuda/binding.h"
#include "kernels/cuda/blocking.h"
#include "kernels/cuda/communicator.h"
#include "kernels/cuda/driver.h"
#include "kernels/cuda/roll_call.h"
#include "runtime/typed_kernel.h"

namespace befrt::cuda {
namespace {

using Kind = Collective::Kind;

// No op sends an id elsewhere, so all its ranks are in this process.
struct CclId final : Object {
  static constexpr std::string_view kTypeName = "!tfrt_gpu.ccl.id";

  explicit CclId(const ncclUniqueId& id) : id(id) {}

  const ncclUniqueId id;
  RollCall ranks;
};

class UniqueId {
 public:
  absl::Status Prepare(LoadContext& context) const {
    return ExpectCudaPlatform(context);
  }

  void operator()(Runtime& runtime, Promise<CclId> result) const {
    SetBlocking(runtime, std::move(result), []() -> absl::StatusOr<Ref<CclId>> {
      BEFRT_ASSIGN_OR_RETURN(const ncclUniqueId id, Communicator::NewId());
      return MakeRef<CclId>(id);
    });
  }
};

// Refuses at once the ranks that could never all join.
absl::Status CheckRoomFor(int count, const WorkQueue& queue) {
  int gpus = 0;
  BEFRT_RETURN_IF_ERROR(BEFRT_CU(cuDeviceGetCount)(&gpus));
  if (count > gpus) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "%d ranks need a GPU each, but the driver finds %d", count, gpus));
  }
  if (count > 1 && queue.threads() == 1) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "%d ranks wait for one another, which one thread cannot do", count));
  }
  return absl::OkStatus();
}

void Create(Runtime& runtime, Context& context, int32_t rank, int32_t count,
            CclId& id, Promise<Communicator> result) {
  SetBlocking(
      runtime, std::move(result),
      [&, rank, count]() -> absl::StatusOr<Ref<Communicator>> {
        if (!context.is_primary()) {
          return absl::InvalidArgumentError(
              "NCCL works in a GPU's primary context: use context.primary");
        }
        BEFRT_RETURN_IF_ERROR(CheckRoomFor(count, runtime.work_queue()));
        BEFRT_RETURN_IF_ERROR(
            id.ranks.Answer(rank, count, context.device(), absl::Minutes(1)));
        return Communicator::Create(context, rank, count, id.id);
      });
}

template <Kind kKind>
class RecordCollective {
 public:
  explicit RecordCollective(LoadContext& context)
      : type_(Enumerator<ncclDataType_t>(context, "data_type")) {
    if (kKind == Kind::kAllReduce || kKind == Kind::kReduceScatter) {
      reduction_ = Enumerator<ncclRedOp_t>(context, "reduction_op");
    }
  }

  absl::Status operator()(Communicator& communicator, Ref<DeviceBuffer> input,
                          Ref<DeviceBuffer> output) const {
    return communicator.Record(
        {kKind, std::move(input), std::move(output), type_, reduction_});
  }

 private:
  ncclDataType_t type_;
  ncclRedOp_t reduction_ = ncclSum;
};

template <Kind kKind>
class RecordTransfer {
 public:
  explicit RecordTransfer(LoadContext& context)
      : type_(Enumerator<ncclDataType_t>(context, "data_type")) {}

  absl::Status operator()(Communicator& communicator, Ref<DeviceBuffer> buffer,
                          int32_t peer) const {
    Collective transfer = {kKind, nullptr, nullptr, type_, ncclSum, peer};
    (kKind == Kind::kSend ? transfer.input : transfer.output) =
        std::move(buffer);
    return communicator.Record(std::move(transfer));
  }

 private:
  ncclDataType_t type_;
};

void Execute(Runtime& runtime, const Stream& stream, Communicator& communicator,
             Promise<Chain> enqueued) {
  SetBlocking(runtime, std::move(enqueued),
              [&] { return communicator.Execute(stream); });
}

}  // namespace

absl::Status RegisterCclKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt_gpu.ccl.unique_id", kStatefulKernel<UniqueId>},
      {"tfrt_gpu.ccl.create", kKernel<Create>},
      {"tfrt_gpu.ccl.all_gather",
       kStatefulKernel<RecordCollective<Kind::kAllGather>>},
      {"tfrt_gpu.ccl.all_reduce",
       kStatefulKernel<RecordCollective<Kind::kAllReduce>>},
      {"tfrt_gpu.ccl.all_to_all",
       kStatefulKernel<RecordCollective<Kind::kAllToAll>>},
      {"tfrt_gpu.ccl.reduce_scatter",
       kStatefulKernel<RecordCollective<Kind::kReduceScatter>>},
      {"tfrt_gpu.ccl.send", kStatefulKernel<RecordTransfer<Kind::kSend>>},
      {"tfrt_gpu.ccl.recv", kStatefulKernel<RecordTransfer<Kind::kRecv>>},
      {"tfrt_gpu.ccl.execute", kKernel<Execute>},
  });
}

}  // namespace befrt::cuda
