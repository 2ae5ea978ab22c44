// Stops the exceptions of plugins that are written in C++ without plugin.hpp,
// which catches its own.
#pragma once

#include <exception>

#include "include/befrt/base.h"

namespace befrt::plugins {

// Calls `code`, and `fail(code, message)` if it throws.
template <typename Code, typename Fail>
void Guard(Code&& code, Fail&& fail) {
  try {
    code();
  } catch (const std::exception& exception) {
    fail(BEFRT_INTERNAL, exception.what());
  } catch (...) {
    fail(BEFRT_INTERNAL, "the kernel threw an exception of unknown type");
  }
}

}  // namespace befrt::plugins
