// The kernels of tfrt_gpu.blas's handle and routines.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt::cuda {

absl::Status RegisterBlasKernels(KernelRegistry& registry);

}  // namespace befrt::cuda
