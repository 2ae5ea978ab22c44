// bef_executor: runs a BEF file.

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "bef/file.h"
#include "bef/status_macros.h"
#include "kernels/all_kernels.h"
#include "runtime/compiled_function.h"
#include "runtime/diagnostic.h"
#include "runtime/program.h"
#include "tools/bef_executor/options.h"
#include "tools/bef_executor/run_compiled.h"
#include "tools/bef_executor/run_handwritten.h"
#include "tools/exit_status.h"

namespace befrt {
namespace {

constexpr char kCommand[] = "bef_executor";

absl::StatusOr<std::vector<const Function*>> SelectFunctions(
    const Program& program, const ExecutorOptions& options) {
  std::vector<const Function*> selected;
  for (const std::string& name : options.functions) {
    BEFRT_ASSIGN_OR_RETURN(selected.emplace_back(), program.Find(name));
  }
  if (options.functions.empty()) {
    for (const Function& function : program.functions()) {
      selected.push_back(&function);
    }
  }
  if (selected.empty())
    return absl::NotFoundError("the program has no function");
  const int compiled = std::ranges::count_if(selected, &Function::signature);
  if (compiled != 1 && !(options.inputs.empty() && options.outputs.empty())) {
    return absl::InvalidArgumentError(
        absl::StrFormat("--inputs and --outputs are for one compiled function, "
                        "but %d would run",
                        compiled));
  }
  return selected;
}

absl::Status Run(const ExecutorOptions& options,
                 absl::FunctionRef<void(const absl::Status&)> on_failure) {
  const auto start = std::chrono::steady_clock::now();
  Runtime runtime(WorkQueue::Create(options.threads));
  KernelRegistry registry;
  BEFRT_RETURN_IF_ERROR(RegisterAllKernels(registry));
  BEFRT_ASSIGN_OR_RETURN(bef::File file, bef::File::Open(options.program));
  BEFRT_ASSIGN_OR_RETURN(const auto program,
                         Program::Load(std::move(file), registry, runtime));
  std::optional<Benchmark> benchmark;
  if (options.benchmark_seconds) {
    benchmark = {*options.benchmark_seconds,
                 std::chrono::steady_clock::now() - start};
  }

  BEFRT_ASSIGN_OR_RETURN(const auto functions,
                         SelectFunctions(*program, options));
  for (const Function* function : functions) {
    if (function->signature()) {
      BEFRT_ASSIGN_OR_RETURN(const auto compiled,
                             CompiledFunction::Create(*program, *function));
      BEFRT_RETURN_IF_ERROR(RunCompiled(*compiled, options, benchmark));
    } else {
      BEFRT_RETURN_IF_ERROR(RunHandwritten(*function, on_failure, benchmark));
    }
  }
  return FlushOutput();
}

int Main(int argc, char** argv) {
  const auto options = ExecutorOptions::Parse(argc, argv);
  if (!options.ok()) {
    PrintError(kCommand, options.status());
    absl::FPrintF(stderr, "\n%s", kExecutorUsage);
    return kExitUsage;
  }
  if (options->help) {
    absl::PrintF("%s", kExecutorUsage);
    return kExitSuccess;
  }
  int exit_status = kExitSuccess;
  auto fail = [&](const absl::Status& error) {
    const std::string location = LocationOf(error);
    PrintError(location.empty() ? kCommand : location, error);
    exit_status = kExitFailure;
  };
  if (absl::Status status = Run(*options, fail); !status.ok()) fail(status);
  return exit_status;
}

}  // namespace
}  // namespace befrt

int main(int argc, char** argv) { return befrt::Main(argc, argv); }
