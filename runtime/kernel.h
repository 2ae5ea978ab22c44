// A kernel as the executor sees it: a function over registers, and a signature
// to check calls against. runtime/typed_kernel.h makes one from C++ code.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/async_value.h"
#include "runtime/value.h"

namespace befrt {

class LoadContext;
class Runtime;

// One call of a kernel in a loaded function. Operands and results are numbers
// of registers.
struct KernelCall {
  void* state;
  const uint32_t* operands;
  uint32_t operand_count;
  uint32_t first_result;
};

// The running function, as one thread's kernels see it.
struct KernelFrame {
  Runtime& runtime;
  // These three are indexed by register.
  Register* registers;
  AsyncValue* async_values;
  const std::string_view* types;
  // Why the last kernel returned false.
  absl::Status failure;
};

struct OperandSpec {
  // Empty for any type.
  std::string_view type;
  // Takes the operands that the others leave. At most one spec does.
  bool variadic = false;
};

struct ResultSpec {
  std::string_view type;
  // The register holds a reference, which the executor releases.
  bool owned = false;
};

struct Kernel {
  using State = std::shared_ptr<void>;

  // Returns false on failure, with no result set.
  bool (*run)(const KernelCall& call, Register* registers, KernelFrame& frame);
  // Makes the state of one call when the program is loaded. May be null.
  absl::StatusOr<State> (*load)(LoadContext& context);
  std::span<const OperandSpec> operands;
  std::span<const ResultSpec> results;
  // The results are resolved through promises.
  bool async;
  // For a `load` that serves many kernels.
  const void* data = nullptr;
};

}  // namespace befrt
