// The ts kernels. Shapes never change, so any thread may run them.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt {

absl::Status RegisterShapeKernels(KernelRegistry& registry);

}  // namespace befrt
