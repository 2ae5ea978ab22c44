// The elements of host tensors, as TFRT writes them in attributes and in print.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "bef/array_type.h"
#include "bef/bytes.h"
#include "runtime/attribute.h"

namespace befrt {

// The type of a complex number's two parts, or else the element's own.
ElementType PartOf(const ElementType& element);

// As in the names of kernels: MLIR's name, or `bool`, `complex64`,
// `complex128`.
std::string_view KernelSuffix(const ElementType& element);

// The bytes of a number or an array of numbers. Two make one complex element.
absl::StatusOr<std::vector<std::byte>> EncodeElements(
    const ElementType& element, const AttributeView& numbers);

// `a` and `b` have one size. Floats compare as numbers, not as bits.
bool ElementsEqual(const ElementType& element, Bytes a, Bytes b);

// `dtype = i32, shape = [2], values = [8, 9]`, cut after 16 values.
std::string DescribeTensor(const ArrayType& type, Bytes data);

}  // namespace befrt
