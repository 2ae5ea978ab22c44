// An operand of a library call: real numbers in device memory.

#pragma once

#include <cstdint>
#include <vector>

#include "integration_tests/fake_gpu/device/footprint.h"
#include "integration_tests/fake_gpu/device/work_memory.h"

namespace befrt::fake_gpu {

enum class Element { kI8, kI32, kF16, kBf16, kF32, kF64 };

int ElementBytes(Element element);

struct Axis {
  bool operator==(const Axis&) const = default;

  int64_t size;    // Positive.
  int64_t stride;  // In elements, and not negative.
};

struct StridedArray {
  bool operator==(const StridedArray&) const = default;

  int64_t ElementCount() const;
  // Leaves out the gaps between elements.
  Footprint Bytes(Access access) const;
  bool IsPacked() const;
  bool OverlapsItself() const;
  bool Overlaps(const StridedArray& other) const;

  // T is float or double. The values are in row-major order of `axes`.
  template <typename T>
  std::vector<T> Load(WorkMemory& memory) const;
  template <typename T>
  void Store(WorkMemory& memory, const std::vector<T>& values) const;

  uint64_t address;
  Element element;
  std::vector<Axis> axes;
};

}  // namespace befrt::fake_gpu
