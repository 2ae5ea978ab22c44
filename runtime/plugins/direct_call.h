// An op that is named after a plugin's kernel, in a hand-written program. Its
// operands are a stream if it is for CUDA, the kernel's operands, and then the
// buffers for the kernel's results. It gives the kernel's scalar results.
// Chains may stand anywhere among both.
#pragma once

#include <string>

#include "runtime/kernel.h"

namespace befrt::plugins {

// `name` outlives the kernel.
Kernel DirectCall(const std::string& name);
bool IsDirectCall(const Kernel& kernel);

}  // namespace befrt::plugins
