// Shows a kernel's tasks and parallel loops on the threads that run them.
#pragma once

#include <memory>

#include "runtime/tracing/recorder.h"
#include "runtime/work_queue.h"

namespace befrt {

// Does what `queue` does, and tells `recorder`, which outlives it.
std::unique_ptr<WorkQueue> TraceWorkQueue(std::unique_ptr<WorkQueue> queue,
                                          Recorder& recorder);

}  // namespace befrt
