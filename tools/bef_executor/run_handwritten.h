// Runs a function of a hand-written program, and prints what TFRT's
// bef_executor prints.
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "runtime/function.h"
#include "tools/bef_executor/benchmark.h"
#include "tools/bef_executor/options.h"

namespace befrt {

// A kernel that fails does not stop the run: it goes to `on_failure`.
absl::Status RunHandwritten(
    const Function& function, const ExecutorOptions& options,
    absl::FunctionRef<void(const absl::Status&)> on_failure,
    const std::optional<Benchmark>& benchmark, Observer* observer);

}  // namespace befrt
