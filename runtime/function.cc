#include "runtime/function.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace befrt {

absl::Status Function::Refuse(std::span<const Value> arguments,
                              size_t result_count) const {
  const std::span<const std::string_view> types = argument_types();
  if (arguments.size() != types.size() ||
      result_count != this->result_count()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "@%s has %d arguments and %d results, but is called with %d and %d",
        name_, types.size(), this->result_count(), arguments.size(),
        result_count));
  }
  const auto [given, expected] =
      std::ranges::mismatch(arguments, types, {}, &Value::type);
  return absl::InvalidArgumentError(absl::StrFormat(
      "argument %d of @%s: expected %s, given %s", given - arguments.begin(),
      name_, *expected, given->type()));
}

}  // namespace befrt
