// Stops the exceptions of plugins that are written in C++ without plugin.hpp,
// which catches its own.
#pragma once

#include <exception>

#include "include/befrt/base.h"

namespace befrt::plugins {

// Only in a `catch` block, which the message does not outlast.
[[gnu::noinline]] inline const char* CaughtMessage() {
  try {
    throw;
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "the kernel threw an exception of unknown type";
  }
}

// Calls `code`, and `fail(BEFRT_INTERNAL, message)` if it throws.
template <typename Code, typename Fail>
void Guard(Code code, Fail fail) {
  try {
    code();
  } catch (...) {
    fail(BEFRT_INTERNAL, CaughtMessage());
  }
}

}  // namespace befrt::plugins
