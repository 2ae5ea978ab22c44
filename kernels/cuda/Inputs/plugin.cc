// Functions with XLA's signatures for CUDA, and kernels that use the stream.

#include "befrt/plugin.hpp"

#include <cuda.h>

#include <cstddef>
#include <stdexcept>

struct XlaCustomCallStatus;
extern "C" void XlaCustomCallStatusSetFailure(XlaCustomCallStatus* status,
                                              const char* message,
                                              size_t length);

namespace {

using befrt::plugin::Async;
using befrt::plugin::Buffer;
using befrt::plugin::Context;

void CopyFloat(CUstream stream, void* to, const void* from) {
  if (cuMemcpyDtoDAsync(reinterpret_cast<CUdeviceptr>(to),
                        reinterpret_cast<CUdeviceptr>(from), sizeof(float),
                        stream) != CUDA_SUCCESS) {
    throw std::runtime_error("the copy failed");
  }
}

// `opaque` lists pairs of digits: a buffer to write, and the one to read.
void Plain(CUstream stream, void** buffers, const char* opaque, size_t length) {
  for (size_t i = 0; i < length; i += 2) {
    CopyFloat(stream, buffers[opaque[i] - '0'], buffers[opaque[i + 1] - '0']);
  }
}

void WithStatus(CUstream, void**, const char* opaque, size_t length,
                XlaCustomCallStatus* status) {
  XlaCustomCallStatusSetFailure(status, opaque, length);
}

void CopyByScratch(Context context, CUstream stream, Buffer<const float> x,
                   Buffer<float> y) {
  float* scratch = context.Scratch<float>(1);
  CopyFloat(stream, scratch, x.data());
  CopyFloat(stream, y.data(), scratch);
}

void CopyInTask(const Async& async, CUstream stream, Buffer<const float> x,
                Buffer<float> y) {
  async.EnqueueBlocking([=] { CopyByScratch(async, stream, x, y); });
}

float Scalar(CUstream, float x) { return x; }

}  // namespace

BEFRT_CPP_PLUGIN(registry) {
  registry.AddXlaFunction("plain", BEFRT_CUDA, Plain);
  registry.AddXlaFunction("with_status", BEFRT_CUDA, WithStatus);
  registry.Add<CopyByScratch>("copy_by_scratch");
  registry.Add<CopyInTask>("copy_in_task");
  registry.Add<Scalar>("scalar");
}
