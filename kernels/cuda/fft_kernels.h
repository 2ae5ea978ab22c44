// The kernels of tfrt_gpu.fft. Planning runs on the blocking threads.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt::cuda {

absl::Status RegisterFftKernels(KernelRegistry& registry);

}  // namespace befrt::cuda
