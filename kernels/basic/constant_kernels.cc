#include "kernels/basic/constant_kernels.h"

#include <complex>
#include <cstdint>
#include <optional>

#include "absl/strings/str_format.h"
#include "runtime/scalar_types.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

template <typename T>
class Constant {
 public:
  explicit Constant(LoadContext& context)
      : value_(context.Attribute<T>("value")) {}
  T operator()() const { return value_; }

 private:
  T value_;
};

template <typename T>
class HalfConstant {
 public:
  absl::Status Prepare(LoadContext& context) {
    const std::optional<AttributeView> value = context.FindAttribute("value");
    if (!value || value->kind() != AttributeView::Kind::kScalar ||
        value->type() != kTypeNameOf<T>) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "attribute 'value' must be a value of type %s", kTypeNameOf<T>));
    }
    value_.bits = value->bits();
    return absl::OkStatus();
  }
  T operator()() const { return value_; }

 private:
  T value_ = {};
};

template <typename T>
std::complex<T> ComplexAttribute(LoadContext& context) {
  return {context.Attribute<T>("real"), context.Attribute<T>("imaginary")};
}

class Complex64Constant {
 public:
  explicit Complex64Constant(LoadContext& context)
      : value_(ComplexAttribute<float>(context)) {}
  std::complex<float> operator()() const { return value_; }

 private:
  std::complex<float> value_;
};

class Complex128Constant {
 public:
  explicit Complex128Constant(LoadContext& context)
      : value_(MakeRef<Complex128>(ComplexAttribute<double>(context))) {}
  Complex128& operator()() const { return *value_; }

 private:
  Ref<Complex128> value_;
};

}  // namespace

absl::Status RegisterConstantKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt.constant.i1", kStatefulKernel<Constant<bool>>},
      {"tfrt.constant.i32", kStatefulKernel<Constant<int32_t>>},
      {"tfrt.constant.i64", kStatefulKernel<Constant<int64_t>>},
      {"tfrt.constant.ui32", kStatefulKernel<Constant<uint32_t>>},
      {"tfrt.constant.ui64", kStatefulKernel<Constant<uint64_t>>},
      {"tfrt.constant.f16", kStatefulKernel<HalfConstant<Float16>>},
      {"tfrt.constant.bf16", kStatefulKernel<HalfConstant<BFloat16>>},
      {"tfrt.constant.f32", kStatefulKernel<Constant<float>>},
      {"tfrt.constant.f64", kStatefulKernel<Constant<double>>},
      {"tfrt.constant.complex64", kStatefulKernel<Complex64Constant>},
      {"tfrt.constant.complex128", kStatefulKernel<Complex128Constant>},
      {"tfrt.constant_s.i32", kStatefulKernel<Constant<int32_t>>},
      {"tfrt.constant_s.i64", kStatefulKernel<Constant<int64_t>>},
      {"tfrt.constant_s.f16", kStatefulKernel<HalfConstant<Float16>>},
      {"tfrt.constant_s.bf16", kStatefulKernel<HalfConstant<BFloat16>>},
      {"tfrt.constant_s.f32", kStatefulKernel<Constant<float>>},
      {"tfrt.constant_s.f64", kStatefulKernel<Constant<double>>},
  });
}

}  // namespace befrt
