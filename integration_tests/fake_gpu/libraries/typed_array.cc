#include "integration_tests/fake_gpu/libraries/typed_array.h"

#include <cstring>

#include "integration_tests/fake_gpu/device/failure.h"
#include "integration_tests/fake_gpu/device/small_float.h"

namespace befrt::fake_gpu {
namespace {

Element PartOf(cudaDataType type) {
  switch (type) {
    case CUDA_R_8I:
    case CUDA_C_8I:
      return Element::kI8;
    case CUDA_R_32I:
      return Element::kI32;
    case CUDA_R_16F:
      return Element::kF16;
    case CUDA_R_16BF:
      return Element::kBf16;
    case CUDA_R_32F:
    case CUDA_C_32F:
      return Element::kF32;
    case CUDA_R_64F:
    case CUDA_C_64F:
      return Element::kF64;
    default:
      Reject(CUDA_ERROR_NOT_SUPPORTED, "the fake GPU does not have type %d",
             type);
  }
}

void CheckAlignment(uint64_t address, int bytes) {
  Require(address % bytes == 0, CUDA_ERROR_MISALIGNED_ADDRESS,
          "%#x is not aligned to %d bytes", address, bytes);
}

template <typename T>
double Read(const void* host, int index) {
  return static_cast<double>(static_cast<const T*>(host)[index]);
}

}  // namespace

bool IsComplex(cudaDataType type) {
  return type == CUDA_C_8I || type == CUDA_C_32F || type == CUDA_C_64F;
}

int ElementBytes(cudaDataType type) {
  return ElementBytes(PartOf(type)) * (IsComplex(type) ? 2 : 1);
}

Number ReadNumber(const void* host, cudaDataType type) {
  const auto read = type == CUDA_R_16F              ? Read<Half>
                    : type == CUDA_R_32I            ? Read<int32_t>
                    : PartOf(type) == Element::kF32 ? Read<float>
                                                    : Read<double>;
  return {read(host, 0), IsComplex(type) ? read(host, 1) : 0};
}

std::vector<uint64_t> LoadPointers(WorkMemory& memory, uint64_t list,
                                   int count) {
  CheckAlignment(list, sizeof(uint64_t));
  std::vector<uint64_t> pointers(count);
  const size_t bytes = count * sizeof(uint64_t);
  std::memcpy(pointers.data(), memory.Use(list, bytes, Access::kRead), bytes);
  return pointers;
}

StridedArray TypedArray::Parts() const {
  StridedArray parts = {address, PartOf(type), axes};
  if (!IsComplex(type)) return parts;
  for (Axis& axis : parts.axes) axis.stride *= 2;
  parts.axes.push_back({2, 1});
  return parts;
}

std::vector<Number> TypedArray::Load(WorkMemory& memory) const {
  CheckAlignment(address, ElementBytes(type));
  const std::vector<double> parts = Parts().Load<double>(memory);
  if (!IsComplex(type)) return {parts.begin(), parts.end()};
  std::vector<Number> values;
  for (size_t i = 0; i < parts.size(); i += 2)
    values.emplace_back(parts[i], parts[i + 1]);
  return values;
}

void TypedArray::Store(WorkMemory& memory,
                       const std::vector<Number>& values) const {
  CheckAlignment(address, ElementBytes(type));
  std::vector<double> parts;
  for (const Number value : values) {
    parts.push_back(value.real());
    if (IsComplex(type)) parts.push_back(value.imag());
  }
  Parts().Store(memory, parts);
}

}  // namespace befrt::fake_gpu
