// The tfrt dialect's constants, which are read when the program is loaded.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt {

absl::Status RegisterConstantKernels(KernelRegistry& registry);

}  // namespace befrt
