// A custom call of a function that has one of XLA's untyped signatures.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/kernel.h"
#include "runtime/load_context.h"
#include "runtime/plugins/call_layout.h"
#include "runtime/plugins/catalog.h"
#include "runtime/plugins/target.h"

namespace befrt::plugins {

// Tells `context` how to run the op.
absl::StatusOr<Kernel::State> LoadXlaCall(LoadContext& context,
                                          std::string_view name,
                                          XlaFunction function,
                                          const TargetKind& kind,
                                          CallLayout layout);

// Gives the libraries that the process loads from now on
// XlaCustomCallStatusSetFailure and XlaCustomCallStatusSetSuccess.
absl::Status DefineXlaStatusFunctions();

}  // namespace befrt::plugins
