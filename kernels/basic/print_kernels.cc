#include "kernels/basic/print_kernels.h"

#include <complex>
#include <concepts>
#include <cstdint>

#include "kernels/print_line.h"
#include "runtime/scalar_types.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

template <std::integral T>
Chain PrintInteger(T value) {
  PrintLine("int%s = %d", kTypeNameOf<T>.substr(1), value);
  return {};
}

template <std::floating_point T>
Chain PrintFloat(T value) {
  PrintLine("%s = %f", kTypeNameOf<T>, value);
  return {};
}

Chain PrintFloat16(Float16 value) {
  PrintLine("f16 = %d", value.bits);
  return {};
}

template <typename T>
Chain PrintComplex(std::complex<T> value) {
  PrintLine("complex%d = %f+%fi", 8 * sizeof(value), value.real(),
            value.imag());
  return {};
}

Chain PrintComplex128(const Complex128& number) {
  return PrintComplex(number.value);
}

}  // namespace

absl::Status RegisterPrintKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt.print.i1", kKernel<PrintInteger<bool>>},
      {"tfrt.print.i32", kKernel<PrintInteger<int32_t>>},
      {"tfrt.print.i64", kKernel<PrintInteger<int64_t>>},
      {"tfrt.print.f16", kKernel<PrintFloat16>},
      {"tfrt.print.f32", kKernel<PrintFloat<float>>},
      {"tfrt.print.f64", kKernel<PrintFloat<double>>},
      {"tfrt.print.complex64", kKernel<PrintComplex<float>>},
      {"tfrt.print.complex128", kKernel<PrintComplex128>},
  });
}

}  // namespace befrt
