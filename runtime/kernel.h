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
struct Plan;
class Request;
class Runtime;

// One call of a kernel in a loaded function. Operands and results are numbers
// of registers.
struct KernelCall {
  void* state;
  const uint32_t* operands;
  uint32_t operand_count;
  uint32_t first_result;
};

// What a kernel for control flow gives: the executor runs `body` in the op's
// place, `count` times, each time on the results of the time before. The op's
// results are the last ones, which are the arguments if `count` is 0.
struct Jump {
  // Until the body's last result, an extra one of type i1, is false.
  static constexpr int64_t kWhile = -1;

  const Plan* body = nullptr;
  // Numbers of registers.
  std::span<const uint32_t> arguments;
  int64_t count = 0;
};

// The running function, as one thread's kernels see it.
struct KernelFrame {
  explicit KernelFrame(Runtime& runtime) : runtime(runtime) {}

  Runtime& runtime;
  Request* request = nullptr;
  // These two are indexed by register.
  Register* registers = nullptr;
  const std::string_view* types = nullptr;
  // For an asynchronous kernel: the values that it must resolve. An op with no
  // result has one here, a chain that says when its work is done.
  std::span<AsyncValue> promised;
  // Why the last kernel returned false.
  absl::Status failure;
  // What the last kernel for control flow gave.
  Jump jump;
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
  // Stands alone for any results, which `load` checks. Handles are owned.
  bool variadic = false;
};

struct Kernel {
  using State = std::shared_ptr<void>;
  // Returns false on failure, with no result set. An asynchronous kernel fails
  // through its promises instead.
  using Run = bool (*)(const KernelCall& call, Register* registers,
                       KernelFrame& frame);

  enum class Kind : uint8_t {
    kSync,
    // The results are resolved through promises.
    kAsync,
    // Gives a Jump.
    kJump,
  };

  Run run;
  // Makes the state of one call when the program is loaded. May be null.
  absl::StatusOr<State> (*load)(LoadContext& context);
  std::span<const OperandSpec> operands;
  std::span<const ResultSpec> results;
  Kind kind;
  // For a `load` that serves many kernels.
  const void* data = nullptr;
};

}  // namespace befrt
