// A transform of cuFFT: how its data lie, and its result.

#pragma once

#include "integration_tests/fake_gpu/device/work_memory.h"
#include "integration_tests/fake_gpu/libraries/typed_array.h"

namespace befrt::fake_gpu {

struct Transform {
  bool FromReals() const { return !IsComplex(in.type); }
  bool ToReals() const { return !IsComplex(out.type); }

  // `sign` is that of the exponent. A transform to reals refuses an input that
  // is not Hermitian, and poisons it afterwards.
  void Run(int sign, WorkMemory& memory) const;

  // The first axis of each is the batch.
  TypedArray in, out;
};

}  // namespace befrt::fake_gpu
