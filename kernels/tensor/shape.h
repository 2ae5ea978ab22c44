// The sizes of a tensor's dimensions, none of them negative: `!ts.shape`.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/object.h"

namespace befrt {

struct Shape final : Object {
  static constexpr std::string_view kTypeName = "!ts.shape";

  explicit Shape(std::vector<int64_t> dims) : dims(std::move(dims)) {}

  const std::vector<int64_t> dims;
};

}  // namespace befrt
