// The work queues that --work_queue_type names, as TFRT has them.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "runtime/work_queue.h"

namespace befrt {

// `type` is `s` or `mstd[:THREADS[,BLOCKING_THREADS]]`. Prints TFRT's line
// about the choice.
absl::StatusOr<std::unique_ptr<WorkQueue>> ChooseWorkQueue(
    const std::string& type);

}  // namespace befrt
