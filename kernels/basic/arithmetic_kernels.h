// The tfrt dialect's arithmetic on scalars. Integers wrap, and only division
// fails.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt {

absl::Status RegisterArithmeticKernels(KernelRegistry& registry);

}  // namespace befrt
