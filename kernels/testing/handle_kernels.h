// The test kernels that make and use handles: strings, counters, resources and
// coordinates.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt {

absl::Status RegisterHandleKernels(KernelRegistry& registry);

}  // namespace befrt
