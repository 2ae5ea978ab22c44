// The kernels of tfrt_gpu.tensor, which give a buffer a type and a shape.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt::cuda {

absl::Status RegisterTensorKernels(KernelRegistry& registry);

}  // namespace befrt::cuda
