// Runs a compiled function on arrays from files.
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "runtime/compiled_function.h"
#include "tools/bef_executor/benchmark.h"
#include "tools/bef_executor/options.h"

namespace befrt {

// Prints or writes the results of the first call.
absl::Status RunCompiled(const CompiledFunction& function,
                         const ExecutorOptions& options,
                         const std::optional<Benchmark>& benchmark,
                         Observer* observer);

}  // namespace befrt
