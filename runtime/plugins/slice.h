// An array at a fixed place in one of an op's operands.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "bef/array_type.h"
#include "runtime/kernel.h"
#include "runtime/plugins/signature.h"
#include "runtime/plugins/target.h"

namespace befrt::plugins {

// A complex number needs only the alignment of its parts.
inline size_t AlignmentOf(BefrtElementType type) {
  return BefrtElementSize(type) /
         (type == BEFRT_C64 || type == BEFRT_C128 ? 2 : 1);
}

struct Slice {
  absl::StatusOr<void*> Locate(const Target& target, const KernelCall& call,
                               const Register* registers) const {
    return target.Locate(registers[call.operands[operand]].Get<Buffer>(),
                         offset, type.byte_size(), AlignmentOf(element));
  }

  // Without its data. Refers to the slice.
  BefrtBuffer AsBuffer() const { return BufferOf(type, element); }

  uint32_t operand;
  int64_t offset;
  ArrayType type;
  BefrtElementType element;  // That of `type`.
};

}  // namespace befrt::plugins
