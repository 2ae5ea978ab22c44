#include "kernels/cuda/context.h"

#include "absl/strings/str_format.h"
#include "kernels/cuda/driver.h"

namespace befrt::cuda {
namespace {

absl::Status GiveUp(CUdevice device, CUcontext handle, bool is_primary) {
  return is_primary ? BEFRT_CU(cuDevicePrimaryCtxRelease)(device)
                    : BEFRT_CU(cuCtxDestroy)(handle);
}

}  // namespace

absl::StatusOr<Ref<Gpu>> Gpu::Get(int ordinal) {
  int count = 0;
  BEFRT_RETURN_IF_ERROR(BEFRT_CU(cuDeviceGetCount)(&count));
  if (ordinal < 0 || ordinal >= count) {
    return absl::FailedPreconditionError(
        absl::StrFormat("there is no NVIDIA GPU number %d: the driver finds %d",
                        ordinal, count));
  }
  CUdevice device = 0;
  BEFRT_RETURN_IF_ERROR(BEFRT_CU(cuDeviceGet)(&device, ordinal));
  return MakeRef<Gpu>(device);
}

absl::StatusOr<Ref<Context>> Context::Primary(const Gpu& gpu,
                                              WorkQueue* cleaners) {
  const CUdevice device = gpu.get();
  CUcontext handle = nullptr;
  BEFRT_RETURN_IF_ERROR(BEFRT_CU(cuDevicePrimaryCtxRetain)(&handle, device));
  return Ref<Context>::Adopt(
      new Context(device, handle, cleaners, /*is_primary=*/true));
}

absl::StatusOr<Ref<Context>> Context::Create(const Gpu& gpu,
                                             WorkQueue* cleaners) {
  CUcontext handle = nullptr;
  BEFRT_RETURN_IF_ERROR(
      BEFRT_CU(cuCtxCreate)(&handle, nullptr, CU_CTX_SCHED_AUTO, gpu.get()));
  Pop();  // Creating a context makes it current.
  return Ref<Context>::Adopt(
      new Context(gpu.get(), handle, cleaners, /*is_primary=*/false));
}

Context::Context(CUdevice device, CUcontext handle, WorkQueue* cleaners,
                 bool is_primary)
    : device_(device),
      handle_(handle),
      cleaners_(cleaners),
      is_primary_(is_primary) {}

// Cleaning up fails only after a fault of the device, which is reported to
// whoever waits for the work that caused it. So errors are ignored below.

Context::~Context() {
  Clean([device = device_, handle = handle_, is_primary = is_primary_] {
    GiveUp(device, handle, is_primary).IgnoreError();
  });
}

absl::Status Context::ExpectOwns(std::string_view what,
                                 const Context& owner) const {
  if (owner.handle_ == handle_) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "the %s belongs to another context than the stream", what));
}

void Context::Retire(Cleanup cleanup) {
  Clean([self = Ref<Context>(*this), cleanup = std::move(cleanup)]() mutable {
    self->Call(BEFRT_CU(cuCtxSynchronize)).IgnoreError();
    self->Call(cleanup).IgnoreError();
  });
}

void Context::Clean(Task task) const {
  cleaners_ ? cleaners_->EnqueueBlocking(std::move(task)) : task();
}

absl::Status Context::Push(CUcontext handle) {
  return BEFRT_CU(cuCtxPushCurrent)(handle);
}

void Context::Pop() {
  CUcontext popped = nullptr;
  BEFRT_CU(cuCtxPopCurrent)(&popped).IgnoreError();
}

}  // namespace befrt::cuda
