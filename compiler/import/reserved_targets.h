// Tells the custom calls that JAX and XLA define from those of plugins.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace befrt {

// No plugin supplies such a target, so leaving it to one would only put off the
// error until the program is loaded.
bool IsReservedTarget(llvm::StringRef target);

}  // namespace befrt
