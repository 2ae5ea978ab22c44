// Output of kernels. Lines from different threads do not mix, and each is
// flushed, so that it keeps its place among errors.
#pragma once

#include <cstdio>
#include <string>

#include "absl/strings/str_format.h"

namespace befrt {

// Appends the newline.
template <typename... Arguments>
void PrintLine(const absl::FormatSpec<Arguments...>& format,
               const Arguments&... arguments) {
  const std::string line = absl::StrFormat(format, arguments...) + '\n';
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fflush(stdout);
}

}  // namespace befrt
