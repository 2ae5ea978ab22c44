// The tfrt_dht and ts kernels: tensors in host memory, and shapes. A tensor has
// no lock: the program's chains order its readers and writers.
#pragma once

#include "absl/status/status.h"
#include "runtime/kernel_registry.h"

namespace befrt {

absl::Status RegisterTensorKernels(KernelRegistry& registry);

}  // namespace befrt
