// Lets plugins' kernels and XLA's custom calls run on CUDA streams.
#pragma once

#include "runtime/plugins/target.h"

namespace befrt::cuda {

extern const plugins::TargetKind kPluginTarget;

}  // namespace befrt::cuda
