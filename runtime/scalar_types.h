// The scalars that few kernels need, beside those of runtime/value.h.
#pragma once

#include <complex>
#include <string_view>

#include "include/befrt/base.hpp"
#include "runtime/object.h"
#include "runtime/value.h"

namespace befrt {

template <>
inline constexpr std::string_view kTypeNameOf<Float16> = "f16";
template <>
inline constexpr std::string_view kTypeNameOf<BFloat16> = "bf16";
template <>
inline constexpr std::string_view kTypeNameOf<std::complex<float>> =
    "complex<f32>";

// A handle, because it is too wide for a register.
struct Complex128 final : Object {
  static constexpr std::string_view kTypeName = "complex<f64>";

  explicit Complex128(std::complex<double> value) : value(value) {}

  const std::complex<double> value;
};

static_assert(IsHandleType(Complex128::kTypeName));

}  // namespace befrt
