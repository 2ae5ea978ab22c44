// The kernels that run a function or a region. Registering any twice gives
// AlreadyExists.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt {

absl::Status RegisterControlKernels(KernelRegistry& registry);

// The parts of the above.

// Calls, branches and loops, whose bodies run in the caller's execution.
absl::Status RegisterJumpKernels(KernelRegistry& registry);
absl::Status RegisterOnceKernel(KernelRegistry& registry);
// Those whose bodies run as tasks.
absl::Status RegisterParallelKernels(KernelRegistry& registry);
// Those of tfrt_test: bodies as tasks, forwarding, sleep and cancellation.
absl::Status RegisterControlTestingKernels(KernelRegistry& registry);
absl::Status RegisterBenchmarkKernel(KernelRegistry& registry);

}  // namespace befrt
