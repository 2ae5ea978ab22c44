// The tfrt_dht kernels for untyped host memory. Any thread may run them.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt {

absl::Status RegisterBufferKernels(KernelRegistry& registry);

}  // namespace befrt
