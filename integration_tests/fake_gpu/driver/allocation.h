// What the fake libraries ask about memory. Callers hold the machine's mutex.

#pragma once

#include <cuda.h>

#include <cstdint>

namespace befrt::fake_gpu {

// Whether `address` is in a pool that cuMemPoolSetAccess has not opened to
// `device`.
bool IsInPoolClosedTo(uint64_t address, CUdevice device);

}  // namespace befrt::fake_gpu
