#include "kernels/device_tracer.h"

#ifdef BEFRT_CUDA_KERNELS
#include "kernels/cuda/stream_tracer.h"
#endif

namespace befrt {

std::unique_ptr<DeviceTracer> TraceDevices(Recorder& recorder) {
#ifdef BEFRT_CUDA_KERNELS
  return TraceCudaStreams(recorder);
#else
  return nullptr;
#endif
}

}  // namespace befrt
