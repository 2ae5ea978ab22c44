#include "integration_tests/fake_gpu/libraries/gemm.h"

#include <utility>

#include "integration_tests/fake_gpu/device/failure.h"
#include "integration_tests/fake_gpu/device/small_float.h"
#include "integration_tests/fake_gpu/libraries/cublas_common.h"

namespace befrt::fake_gpu {
namespace {

constexpr auto kInvalid = CUBLAS_STATUS_INVALID_VALUE;

// The guide's table for cublasGemmEx.
bool Combines(cublasComputeType_t compute, cudaDataType in, cudaDataType out) {
  const bool is_f32 = in == out && (in == CUDA_R_32F || in == CUDA_C_32F);
  const bool is_half = in == CUDA_R_16F || in == CUDA_R_16BF;
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
      return in == CUDA_R_16F && out == in;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
      return in == CUDA_R_8I && out == CUDA_R_32I;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
      return is_f32 || (is_half && out == in) ||
             ((is_half || in == CUDA_R_8I) && out == CUDA_R_32F) ||
             (in == CUDA_C_8I && out == CUDA_C_32F);
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
      return is_f32;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
      return in == out && (in == CUDA_R_64F || in == CUDA_C_64F);
    default:
      return false;
  }
}

// The inputs lose as many bits as the compute type allows.
double Narrow(double x, cublasComputeType_t compute) {
  switch (compute) {
    case CUBLAS_COMPUTE_32F_FAST_16F:
      return static_cast<double>(Half(x));
    case CUBLAS_COMPUTE_32F_FAST_16BF:
      return static_cast<double>(Bfloat(x));
    case CUBLAS_COMPUTE_32F_FAST_TF32:
      return RoundToTf32(static_cast<float>(x));
    default:
      return x;
  }
}

StridedArray AllOf(const Gemm::Operand& operand, int count) {
  TypedArray array = operand.At(0).Array();
  array.axes.push_back({count, count == 1 ? 0 : operand.stride});
  return array.Parts();
}

}  // namespace

StoredMatrix Gemm::Operand::At(int64_t index) const {
  StoredMatrix matrix = first;
  matrix.address += index * stride * ElementBytes(first.type);
  if (operation != CUBLAS_OP_N) std::swap(matrix.rows, matrix.columns);
  return matrix;
}

void Gemm::Check() const {
  if (a.first.type != b.first.type ||
      !Combines(compute_type, a.first.type, c.first.type)) {
    Decline(CUBLAS_STATUS_NOT_SUPPORTED);
  }
  Require(
      (algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO23) ||
          (algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP &&
           algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP),
      kInvalid, "the fake GPU does not have algorithm %d", algorithm);
  for (const auto& [name, operand] : {std::pair{'A', a}, {'B', b}, {'C', c}}) {
    CheckOperation(operand.operation);
    const StoredMatrix matrix = operand.At(0);
    Require(matrix.rows >= 0 && matrix.columns >= 0 && count >= 0, kInvalid,
            "a size is negative");
    CheckLeadingDimension(name, matrix.ld, matrix.rows);
    Require(count <= 1 || operand.stride >= 0, kInvalid,
            "the fake GPU does not have negative strides");
    if (c.first.type == CUDA_R_32I && name != 'C' &&
        (matrix.address % 4 != 0 || matrix.ld % 4 != 0)) {
      Decline(CUBLAS_STATUS_NOT_SUPPORTED);
    }
  }
}

// The guide gives it C's type, unless that is narrower than the sums.
cudaDataType Gemm::ScalarType() const {
  const bool sums_halves = compute_type == CUBLAS_COMPUTE_16F ||
                           compute_type == CUBLAS_COMPUTE_16F_PEDANTIC;
  return ElementBytes(c.first.type) == 2 && !sums_halves ? CUDA_R_32F
                                                         : c.first.type;
}

void Gemm::CheckOverlap() const {
  const StridedArray result = AllOf(c, count);
  Require(!result.OverlapsItself(), kInvalid,
          "the matrices of C overlap each other");
  Require(a.first.columns == 0 || (!result.Overlaps(AllOf(a, count)) &&
                                   !result.Overlaps(AllOf(b, count))),
          kInvalid, "C overlaps A or B");
}

void Gemm::Run(Number alpha, Number beta, WorkMemory& memory) const {
  // The guide lets such an algorithm overrule the compute type.
  const bool may_take_halves =
      algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP &&
      (a.first.type == CUDA_R_32F || a.first.type == CUDA_C_32F);
  const cublasComputeType_t precision =
      may_take_halves ? CUBLAS_COMPUTE_32F_FAST_16F : compute_type;
  for (int i = 0; i < count; ++i) {
    const auto factor = [&](const Operand& operand) {
      Matrix matrix = Apply(operand.operation, operand.At(i).Load(memory));
      for (Number& x : matrix.values)
        x = {Narrow(x.real(), precision), Narrow(x.imag(), precision)};
      return matrix;
    };
    Matrix sum = {c.first.rows, c.first.columns};
    if (a.first.columns > 0 && alpha != 0.0)
      sum = Product(factor(a), factor(b), IsComplex(a.first.type));
    const Matrix old =
        beta != 0.0 ? c.At(i).Load(memory) : Matrix{sum.rows, sum.columns};
    for (size_t j = 0; j < sum.values.size(); ++j) {
      const Number x = sum.values[j], y = old.values[j];
      // A real infinity times a complex number is not a number.
      sum.values[j] = IsComplex(c.first.type)
                          ? alpha * x + beta * y
                          : alpha.real() * x.real() + beta.real() * y.real();
    }
    c.At(i).Store(memory, sum);
  }
}

}  // namespace befrt::fake_gpu
