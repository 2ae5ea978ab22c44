// XLA's XlaCustomCallStatus. The layout is that of XLA's own, because a library
// may have XLA's functions for it linked in.
#pragma once

#include <optional>
#include <string>

namespace befrt::plugins {

struct XlaStatus {
  std::optional<std::string> failure;
};

}  // namespace befrt::plugins
