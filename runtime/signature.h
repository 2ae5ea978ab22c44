// Checks the types of a call against those of what it calls.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "runtime/kernel.h"

namespace befrt {

using TypeList = std::span<const std::string_view>;

// As in `(i32, f32)`.
std::string SpellTypes(TypeList types);

absl::Status CheckCall(const Kernel& kernel, TypeList operands,
                       TypeList results);

// `what` names the values, as in "the callee's arguments".
absl::Status CheckTypes(std::string_view what, TypeList found,
                        TypeList expected);

}  // namespace befrt
