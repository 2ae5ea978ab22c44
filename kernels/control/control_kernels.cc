#include "kernels/control/control_kernels.h"

#include "bef/status_macros.h"

namespace befrt {

absl::Status RegisterControlKernels(KernelRegistry& registry) {
  BEFRT_RETURN_IF_ERROR(RegisterJumpKernels(registry));
  BEFRT_RETURN_IF_ERROR(RegisterOnceKernel(registry));
  BEFRT_RETURN_IF_ERROR(RegisterParallelKernels(registry));
  BEFRT_RETURN_IF_ERROR(RegisterControlTestingKernels(registry));
  return RegisterBenchmarkKernel(registry);
}

}  // namespace befrt
