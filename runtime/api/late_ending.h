// Ends a runtime whose last reference is dropped by one of its own threads. A
// work queue waits for its tasks and threads, so another thread must do that.
#pragma once

#include <memory>

#include "runtime/runtime.h"

namespace befrt::api {

// Says that this thread belongs to a runtime, for good.
void MarkRuntimeThread();

// Destroys `runtime` here, or on a new thread if this one is marked.
void EndRuntime(std::unique_ptr<Runtime> runtime) noexcept;

}  // namespace befrt::api
