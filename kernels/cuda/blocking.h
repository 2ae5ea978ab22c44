// For kernels whose call of the driver or a library may wait.
#pragma once

#include <utility>

#include "runtime/async_value.h"
#include "runtime/runtime.h"

namespace befrt::cuda {

// Sets `result` to `compute()` on a blocking thread. A kernel's operands live
// until then, so `compute` may refer to them.
template <typename T, typename Compute>
void SetBlocking(Runtime& runtime, Promise<T> result, Compute compute) {
  runtime.work_queue().EnqueueBlocking(
      [result = std::move(result), compute = std::move(compute)]() mutable {
        result.Set(compute());
      });
}

}  // namespace befrt::cuda
