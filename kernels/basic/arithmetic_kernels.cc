#include "kernels/basic/arithmetic_kernels.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <tuple>

#include "kernels/basic/wrapping.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

bool And(bool a, bool b) { return a && b; }

template <std::integral T>
bool Equal(T a, T b) {
  return a == b;
}

template <std::integral T>
bool LessEqual(T a, T b) {
  return a <= b;
}

// The code and the message are TFRT's.
absl::Status DivideByZero() { return absl::InternalError("Divide by zero"); }

template <std::signed_integral T>
absl::StatusOr<std::tuple<T, T>> DivideWithRemainder(T dividend, T divisor) {
  if (divisor == 0) return DivideByZero();
  // The one quotient that overflows wraps, as sums and products do.
  if (divisor == -1)
    return std::tuple<T, T>(WrappingSubtract<T>(0, dividend), 0);
  return std::tuple<T, T>(dividend / divisor, dividend % divisor);
}

template <std::floating_point T>
T Add(T a, T b) {
  return a + b;
}

template <std::floating_point T>
T Multiply(T a, T b) {
  return a * b;
}

template <std::floating_point T>
absl::StatusOr<T> Divide(T dividend, T divisor) {
  if (divisor == 0) return DivideByZero();
  return dividend / divisor;
}

template <std::floating_point T>
T Minimum(T a, T b) {
  return std::min(a, b);
}

template <std::floating_point T>
T ToFloat(int64_t value) {
  return static_cast<T>(value);
}

template <std::floating_point T>
int64_t ToInteger(T value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return std::numeric_limits<int64_t>::max();
  return static_cast<int64_t>(std::max<T>(value, -0x1p63));
}

}  // namespace

absl::Status RegisterArithmeticKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt.and.i1", kKernel<And>},
      {"tfrt.add.i32", kKernel<WrappingAdd<int32_t>>},
      {"tfrt.add.i64", kKernel<WrappingAdd<int64_t>>},
      {"tfrt.add_s.i32", kKernel<WrappingAdd<int32_t>>},
      {"tfrt.add_s.i64", kKernel<WrappingAdd<int64_t>>},
      {"tfrt.minus.i32", kKernel<WrappingSubtract<int32_t>>},
      {"tfrt.minus.i64", kKernel<WrappingSubtract<int64_t>>},
      {"tfrt.mul.i32", kKernel<WrappingMultiply<int32_t>>},
      {"tfrt.mul.i64", kKernel<WrappingMultiply<int64_t>>},
      {"tfrt.mul_s.i32", kKernel<WrappingMultiply<int32_t>>},
      {"tfrt.mul_s.i64", kKernel<WrappingMultiply<int64_t>>},
      {"tfrt.div.i32", kKernel<DivideWithRemainder<int32_t>>},
      {"tfrt.div.i64", kKernel<DivideWithRemainder<int64_t>>},
      {"tfrt.equal.i32", kKernel<Equal<int32_t>>},
      {"tfrt.equal.i64", kKernel<Equal<int64_t>>},
      {"tfrt.lessequal.i32", kKernel<LessEqual<int32_t>>},
      {"tfrt.lessequal.i64", kKernel<LessEqual<int64_t>>},
      {"tfrt.add.f32", kKernel<Add<float>>},
      {"tfrt.add.f64", kKernel<Add<double>>},
      {"tfrt.multiply.f32", kKernel<Multiply<float>>},
      {"tfrt.multiply.f64", kKernel<Multiply<double>>},
      {"tfrt.div.f32", kKernel<Divide<float>>},
      {"tfrt.div.f64", kKernel<Divide<double>>},
      {"tfrt.minimum.f32", kKernel<Minimum<float>>},
      {"tfrt.minimum.f64", kKernel<Minimum<double>>},
      {"tfrt.cast.i64_to_f32", kKernel<ToFloat<float>>},
      {"tfrt.cast.i64_to_f64", kKernel<ToFloat<double>>},
      {"tfrt.cast.f32_to_i64", kKernel<ToInteger<float>>},
      {"tfrt.cast.f64_to_i64", kKernel<ToInteger<double>>},
  });
}

}  // namespace befrt
