// Makes the tracer for the devices of this build.
#pragma once

#include <memory>

#include "runtime/tracing/recorder.h"

namespace befrt {

// Null if kernels run only on the host. `recorder` outlives it.
std::unique_ptr<DeviceTracer> TraceDevices(Recorder& recorder);

}  // namespace befrt
