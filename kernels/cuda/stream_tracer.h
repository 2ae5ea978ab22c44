// Times the work that kernels put on CUDA streams, by an event before and after
// each. It opens the driver only when it sees a stream, and a failure of its
// own fails no kernel.
#pragma once

#include <memory>

#include "runtime/tracing/recorder.h"

namespace befrt {

// Passes every kernel on to `recorder`, which outlives it.
std::unique_ptr<DeviceTracer> TraceCudaStreams(Recorder& recorder);

}  // namespace befrt
