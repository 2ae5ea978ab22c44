// Between the runtime's types and those of the public C headers.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "include/befrt/base.h"

namespace befrt {

// The element type that MLIR spells `name`, or BEFRT_ANY_TYPE.
inline BefrtElementType ElementTypeNamed(std::string_view name) {
  for (BefrtElementType type = BEFRT_BOOL; BefrtElementName(type); ++type) {
    if (name == BefrtElementName(type)) return type;
  }
  return BEFRT_ANY_TYPE;
}

inline BefrtCode CodeOf(const absl::Status& status) {
  return static_cast<BefrtCode>(status.code());
}

// A code that names no failure gives Unknown.
inline absl::Status Failure(BefrtCode code, const char* message) {
  const bool known = code > BEFRT_OK && code <= BEFRT_UNAUTHENTICATED;
  return {static_cast<absl::StatusCode>(known ? code : BEFRT_UNKNOWN), message};
}

}  // namespace befrt
