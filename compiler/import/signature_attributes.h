// The attributes of arguments and results that outlast import.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace befrt {

inline constexpr llvm::StringLiteral kNameAttr = "befrt.name";
// An argument is donated to the result at this position.
inline constexpr llvm::StringLiteral kAliasAttr = "tf.aliasing_output";
// An argument is donated to any result of its type.
inline constexpr llvm::StringLiteral kDonorAttr = "jax.buffer_donor";

}  // namespace befrt
