// A body of a BEF file, decoded for the executor: kernels are resolved and
// checked, and all that does not depend on timing is decided.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "bef/file.h"
#include "runtime/kernel.h"
#include "runtime/load_context.h"

namespace befrt {

// The types that these strings of the file spell.
std::vector<std::string_view> TypeNames(const bef::File& file,
                                        std::span<const uint32_t> types);

struct Plan {
  // A kernel that takes this long is worth a thread of its own, since waking
  // one takes about as long.
  static constexpr int64_t kSlowNs = 50'000;

  // How an op is started.
  enum class Mode : uint8_t {
    kInline,
    // A synchronous kernel that runs as a task if there is other work.
    kSlow,
    // Inline or slow, by how long it last took.
    kTimed,
    kAsync,
    kJump,
  };

  // All that the executor's inner loop reads about an op.
  struct Step {
    Kernel::Run run;
    KernelCall call;
  };

  struct Op {
    Mode mode = Mode::kInline;
    // For kTimed. Use std::atomic_ref.
    mutable bool quick = false;
    // An op that can end on another thread has at least one, to say so with.
    uint32_t result_count = 0;
    // The end of the run of steps from here that need nothing but calling.
    uint32_t plain_until = 0;
    // The same, if timed ops count as inline.
    uint32_t quick_until = 0;
    // The owned handles that no later op uses: operands, and results.
    std::vector<uint32_t> last_uses;
    std::vector<uint32_t> unused_results;
    Kernel::State state;
    std::string_view name;
    // Null in a native function.
    const bef::Op* source = nullptr;
  };

  struct Definition {
    // The op that gives the value. Unused for an argument.
    uint32_t op = 0;
    bool handle = false;
    // The register holds a reference, which its last user's drop releases.
    bool owned = false;
    // In program order, once for each operand.
    std::vector<uint32_t> users;
  };

  // `id` is the number of the body among those of the environment. Errors
  // have the location of the op at fault.
  static absl::StatusOr<Plan> Create(uint32_t id, bool borrows_arguments,
                                     const LoadEnvironment& environment);
  // A function with no body calls the kernel of its name.
  static absl::StatusOr<Plan> CreateNative(uint32_t id, std::string_view name,
                                           const LoadEnvironment& environment);

  std::span<const uint32_t> operands(uint32_t op) const {
    return {steps[op].call.operands, steps[op].call.operand_count};
  }
  // "file:line:column", or empty if it is unknown.
  std::string Locate(uint32_t op) const;

  uint32_t id = 0;
  uint32_t op_count = 0;
  // Every op is inline, so a call never waits.
  bool straight = false;
  bool has_handles = false;
  bool has_timed_ops = false;
  // The timed ops that are not quick. Use std::atomic_ref.
  mutable int32_t unproven_count = 0;
  // The arguments are kept to the end, so a caller from outside may lend them
  // and spare the atomic operations. A compiled function has hundreds.
  bool borrows_arguments = false;

  // By op, in program order.
  std::vector<Step> steps;
  std::vector<Op> ops;
  // By register.
  std::vector<std::string_view> types;
  std::vector<Definition> values;

  std::vector<uint32_t> handle_arguments;
  std::vector<uint32_t> results;
  // The owned handles among the results, each once.
  std::vector<uint32_t> owned_results;
  // The owned handles among the arguments that nothing uses or returns.
  std::vector<uint32_t> unused_arguments;

  const bef::File* file = nullptr;
  std::vector<uint32_t> native_operands;
};

}  // namespace befrt
