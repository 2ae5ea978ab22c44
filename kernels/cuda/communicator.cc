#include "kernels/cuda/communicator.h"

#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bef/status_macros.h"
#include "kernels/cuda/library.h"

#define BEFRT_NCCL(function) BEFRT_ENTRY_POINT(NcclApi, function)

namespace befrt::cuda {
namespace {

using Kind = Collective::Kind;

const SharedLibrary& Library() {
  static const auto& library = *new SharedLibrary(
      "libnccl.so.2",
      "collectives need NCCL 2 for CUDA 13; install it, or add its folder to "
      "LD_LIBRARY_PATH");
  return library;
}

struct NcclApi {
  static absl::StatusOr<void*> Find(const char* symbol) {
    return Library().Find(symbol);
  }

  static absl::Status Check(ncclResult_t result, const char* symbol) {
    if (result == ncclSuccess) return absl::OkStatus();
    const auto name = BEFRT_FIND_FUNCTION(Library(), ncclGetErrorString);
    const auto explain = BEFRT_FIND_FUNCTION(Library(), ncclGetLastError);
    const std::string reason = explain ? explain(nullptr) : "";
    return absl::InternalError(absl::StrCat(
        symbol, " failed: ", name(result), reason.empty() ? "" : ": ", reason));
  }
};

absl::StatusOr<size_t> ElementBytes(ncclDataType_t type) {
  switch (type) {
    case ncclInt8:
    case ncclUint8:
      return 1;
    case ncclFloat16:
    case ncclBfloat16:
      return 2;
    case ncclInt32:
    case ncclUint32:
    case ncclFloat32:
      return 4;
    case ncclInt64:
    case ncclUint64:
    case ncclFloat64:
      return 8;
    default:
      return absl::InvalidArgumentError(
          absl::StrFormat("a collective cannot have NCCL's type %d", type));
  }
}

// A buffer of whole elements, or none.
struct Elements {
  static absl::StatusOr<Elements> Of(const Ref<DeviceBuffer>& buffer,
                                     ncclDataType_t type) {
    BEFRT_ASSIGN_OR_RETURN(const size_t width, ElementBytes(type));
    if (!buffer) return Elements{0, 0, width};
    if (buffer->size() % width != 0) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "a buffer of %d bytes holds no whole number of %d-byte elements",
          buffer->size(), width));
    }
    BEFRT_ASSIGN_OR_RETURN(const CUdeviceptr address,
                           buffer->Locate(0, 0, width));
    return Elements{address, buffer->size() / width, width};
  }

  CUdeviceptr At(size_t index) const { return address + index * width; }
  bool Overlaps(const Elements& other) const {
    return address < other.At(other.count) && other.address < At(count);
  }

  CUdeviceptr address;
  size_t count, width;
};

}  // namespace

absl::StatusOr<ncclUniqueId> Communicator::NewId() {
  ncclUniqueId id;
  BEFRT_RETURN_IF_ERROR(BEFRT_NCCL(ncclGetUniqueId)(&id));
  return id;
}

absl::StatusOr<Ref<Communicator>> Communicator::Create(Context& context,
                                                       int rank, int count,
                                                       const ncclUniqueId& id) {
  BEFRT_ASSIGN_OR_RETURN(
      auto handle,
      Owned<ncclComm_t>::Create(context, BEFRT_NCCL(ncclCommDestroy),
                                BEFRT_NCCL(ncclCommInitRank), count, id, rank));
  return MakeRef<Communicator>(std::move(handle), rank, count);
}

absl::Status Communicator::Check(const Collective& collective) const {
  for (const DeviceBuffer* buffer :
       {collective.input.get(), collective.output.get()}) {
    if (buffer && buffer->context().device() != handle_.context().device()) {
      return absl::InvalidArgumentError(
          "a buffer belongs to another GPU than the communicator");
    }
  }
  BEFRT_ASSIGN_OR_RETURN(const Elements in,
                         Elements::Of(collective.input, collective.type));
  BEFRT_ASSIGN_OR_RETURN(const Elements out,
                         Elements::Of(collective.output, collective.type));
  const auto expect = [&](bool sizes_fit, std::string_view rule,
                          bool is_in_place) {
    if (!sizes_fit) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "with %d ranks, the input has %d elements and the output %d, but %s",
          count_, in.count, out.count, rule));
    }
    if (is_in_place || !in.Overlaps(out)) return absl::OkStatus();
    return absl::InvalidArgumentError(
        "the input and the output overlap in a way that the op does not allow");
  };
  switch (collective.kind) {
    case Kind::kAllGather:
      return expect(out.count == in.count * count_,
                    "the output must hold an input for each rank",
                    in.address == out.At(rank_ * in.count));
    case Kind::kAllReduce:
      return expect(in.count == out.count, "they must have one size",
                    in.address == out.address);
    case Kind::kAllToAll:
      return expect(in.count == out.count && in.count % count_ == 0,
                    "they must have one size, which the ranks divide", false);
    case Kind::kReduceScatter:
      return expect(in.count == out.count * count_,
                    "the input must hold an output for each rank",
                    out.address == in.At(rank_ * out.count));
    case Kind::kSend:
    case Kind::kRecv:
      break;
  }
  if (collective.peer >= 0 && collective.peer < count_) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "peer %d is not among the %d ranks", collective.peer, count_));
}

absl::Status Communicator::Record(Collective collective) {
  BEFRT_RETURN_IF_ERROR(Check(collective));
  const absl::MutexLock lock(&mutex_);
  recorded_.push_back(std::move(collective));
  return absl::OkStatus();
}

absl::Status Communicator::Enqueue(const Collective& collective,
                                   CUstream stream) const {
  const ncclComm_t handle = handle_.get();
  const ncclDataType_t type = collective.type;
  // A buffer may have been deallocated since it was recorded.
  BEFRT_ASSIGN_OR_RETURN(const Elements in,
                         Elements::Of(collective.input, type));
  BEFRT_ASSIGN_OR_RETURN(const Elements out,
                         Elements::Of(collective.output, type));
  void* const input = AsPointer(in.address);
  void* const output = AsPointer(out.address);
  switch (collective.kind) {
    case Kind::kAllGather:
      return BEFRT_NCCL(ncclAllGather)(input, output, in.count, type, handle,
                                       stream);
    case Kind::kAllReduce:
      return BEFRT_NCCL(ncclAllReduce)(input, output, in.count, type,
                                       collective.reduction, handle, stream);
    case Kind::kReduceScatter:
      return BEFRT_NCCL(ncclReduceScatter)(
          input, output, out.count, type, collective.reduction, handle, stream);
    case Kind::kSend:
      return BEFRT_NCCL(ncclSend)(input, in.count, type, collective.peer,
                                  handle, stream);
    case Kind::kRecv:
      return BEFRT_NCCL(ncclRecv)(output, out.count, type, collective.peer,
                                  handle, stream);
    case Kind::kAllToAll:
      break;
  }
  // ncclAlltoAll would need NCCL 2.28.
  const size_t block = in.count / count_;
  for (int peer = 0; peer < count_; ++peer) {
    BEFRT_RETURN_IF_ERROR(BEFRT_NCCL(ncclSend)(
        AsPointer(in.At(peer * block)), block, type, peer, handle, stream));
    BEFRT_RETURN_IF_ERROR(BEFRT_NCCL(ncclRecv)(
        AsPointer(out.At(peer * block)), block, type, peer, handle, stream));
  }
  return absl::OkStatus();
}

absl::Status Communicator::Execute(const Stream& stream) {
  BEFRT_RETURN_IF_ERROR(
      stream.context().ExpectOwns("communicator", handle_.context()));
  const absl::MutexLock library_lock(&library_mutex_);
  std::vector<Collective> group;
  {
    const absl::MutexLock lock(&mutex_);
    group.swap(recorded_);
  }
  return stream.context().Call([&] {
    BEFRT_RETURN_IF_ERROR(BEFRT_NCCL(ncclGroupStart)());
    absl::Status status;
    for (const Collective& collective : group) {
      if (status.ok()) status = Enqueue(collective, stream.get());
    }
    // The group belongs to this thread, so it is closed whatever happened.
    status.Update(BEFRT_NCCL(ncclGroupEnd)());
    return status;
  });
}

}  // namespace befrt::cuda
