// The kernels of TFRT's `tfrt_gpu.dnn` ops.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt::cuda {

absl::Status RegisterDnnKernels(KernelRegistry& registry);

}  // namespace befrt::cuda
