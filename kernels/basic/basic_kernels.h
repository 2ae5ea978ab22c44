// The tfrt dialect's kernels. Registering twice gives AlreadyExists.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt {

absl::Status RegisterBasicKernels(KernelRegistry& registry);

}  // namespace befrt
