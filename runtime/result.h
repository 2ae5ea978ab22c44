// A result of a function or a region.
#pragma once

#include "absl/status/status.h"
#include "runtime/object.h"
#include "runtime/value.h"

namespace befrt {

struct Result {
  absl::Status status;
  Value value;
  // Keeps the value alive if it is a handle.
  Ref<Object> owner;
};

}  // namespace befrt
