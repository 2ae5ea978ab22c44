// The kernels of tfrt_gpu.solver, all of which run on the blocking threads.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt::cuda {

absl::Status RegisterSolverKernels(KernelRegistry& registry);

}  // namespace befrt::cuda
