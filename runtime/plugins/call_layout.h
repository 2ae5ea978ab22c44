// The operands and results of a custom call, and where their arrays are.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/load_context.h"
#include "runtime/plugins/slice.h"

namespace befrt::plugins {

struct CallValue {
  enum class Kind { kArray, kToken, kTuple };

  Kind kind = Kind::kToken;
  uint32_t slice = 0;              // Of an array.
  std::vector<CallValue> members;  // Of a tuple.
};

struct CallLayout {
  // Reads the op's attributes, and checks its operands against them.
  static absl::StatusOr<CallLayout> Read(LoadContext& context,
                                         const TargetKind& kind);

  std::vector<CallValue> operands;
  std::vector<CallValue> results;
  // The arrays in pre-order: those of the operands, then those of the results.
  std::vector<Slice> slices;
  size_t operand_slices = 0;
};

}  // namespace befrt::plugins
