// The tfrt dialect's kernels that print a scalar on standard output.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt {

absl::Status RegisterPrintKernels(KernelRegistry& registry);

}  // namespace befrt
