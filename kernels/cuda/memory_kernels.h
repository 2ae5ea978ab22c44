// The kernels of tfrt_gpu's allocators and buffers. Those that may wait
// for the driver run on the blocking threads.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt::cuda {

absl::Status RegisterMemoryKernels(KernelRegistry& registry);

}  // namespace befrt::cuda
