// libbefrt: the C API of runtime/api, with every built-in kernel.

#include "include/befrt/befrt.h"
#include "kernels/all_kernels.h"
#include "runtime/api/runtime.h"

BefrtError* BefrtRuntimeCreate(const BefrtRuntimeOptions* options,
                               BefrtRuntime** runtime) {
  return befrt::api::CreateRuntime(options, befrt::RegisterAllKernels, runtime);
}
