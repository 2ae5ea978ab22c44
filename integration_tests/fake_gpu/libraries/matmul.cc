#include "integration_tests/fake_gpu/libraries/matmul.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "integration_tests/fake_gpu/device/failure.h"
#include "integration_tests/fake_gpu/libraries/cublas_common.h"
#include "integration_tests/fake_gpu/libraries/matrix_product.h"

namespace befrt::fake_gpu {
namespace {

constexpr int kMaxBatchCount = 65535;

Element ElementOf(cudaDataType type) {
  switch (type) {
    case CUDA_R_16F:
      return Element::kF16;
    case CUDA_R_16BF:
      return Element::kBf16;
    case CUDA_R_32F:
      return Element::kF32;
    case CUDA_R_64F:
      return Element::kF64;
    default:
      Decline(CUBLAS_STATUS_NOT_SUPPORTED);
  }
}

// The axes are batch, column and row of op(matrix).
StridedArray ArrayOf(const MatrixLayout& layout, uint64_t address,
                     cublasOperation_t op = CUBLAS_OP_N) {
  const bool by_column = layout.order == CUBLASLT_ORDER_COL;
  Axis rows = {static_cast<int64_t>(layout.rows), by_column ? 1 : layout.ld};
  Axis columns = {static_cast<int64_t>(layout.columns),
                  by_column ? layout.ld : 1};
  if (op != CUBLAS_OP_N) std::swap(rows, columns);
  return {address,
          ElementOf(layout.type),
          {{layout.batch_count, layout.batch_stride}, columns, rows}};
}

StridedArray BiasOf(const Matmul& matmul) {
  StridedArray bias = ArrayOf(matmul.d, matmul.operation.bias);
  bias.axes[0].stride = matmul.operation.bias_batch_stride;
  bias.axes[1].stride = 0;
  return bias;
}

void CheckLayout(char name, const MatrixLayout& layout, int32_t batch_count) {
  constexpr auto kInvalid = CUBLAS_STATUS_INVALID_VALUE;
  Require(
      layout.order == CUBLASLT_ORDER_COL || layout.order == CUBLASLT_ORDER_ROW,
      kInvalid, "the fake GPU does not have the order of %c", name);
  Require(layout.rows > 0 && layout.columns > 0 && layout.batch_count > 0,
          kInvalid, "%c is empty", name);
  Require(layout.rows <= INT32_MAX && layout.columns <= INT32_MAX &&
              layout.ld <= INT32_MAX,
          kInvalid, "the sizes of %c do not fit in 32 bits", name);
  const int64_t line =
      layout.order == CUBLASLT_ORDER_COL ? layout.rows : layout.columns;
  CheckLeadingDimension(name, layout.ld, line);
  Require(layout.batch_count == batch_count, kInvalid,
          "%c has batch count %d, but D has %d", name, layout.batch_count,
          batch_count);
  if (layout.batch_count > kMaxBatchCount || layout.batch_stride < 0)
    Decline(CUBLAS_STATUS_NOT_SUPPORTED);
}

void CheckShapes(const Matmul& matmul) {
  CheckOperation(matmul.operation.transpose_a);
  CheckOperation(matmul.operation.transpose_b);
  const std::vector<Axis> a =
      ArrayOf(matmul.a, 0, matmul.operation.transpose_a).axes;
  const std::vector<Axis> b =
      ArrayOf(matmul.b, 0, matmul.operation.transpose_b).axes;
  const MatrixLayout& c = matmul.c;
  const MatrixLayout& d = matmul.d;
  Require(
      a[1].size == b[2].size && a[2].size == d.rows && b[1].size == d.columns &&
          c.rows == d.rows && c.columns == d.columns,
      CUBLAS_STATUS_INVALID_VALUE,
      "op(A) is %dx%d, op(B) is %dx%d, C is %dx%d and D is %dx%d", a[2].size,
      a[1].size, b[2].size, b[1].size, c.rows, c.columns, d.rows, d.columns);
}

void CheckTypes(const Matmul& matmul) {
  const cublasComputeType_t compute = matmul.operation.compute_type;
  const cudaDataType input = matmul.a.type;
  const cudaDataType output = matmul.d.type;
  Require(
      compute != CUBLAS_COMPUTE_16F && compute != CUBLAS_COMPUTE_16F_PEDANTIC,
      CUBLAS_STATUS_INVALID_VALUE, "CUBLAS_COMPUTE_16F sums in 16 bits");
  const bool is_f64 =
      compute == CUBLAS_COMPUTE_64F || compute == CUBLAS_COMPUTE_64F_PEDANTIC;
  const bool is_f32 =
      compute == CUBLAS_COMPUTE_32F || compute == CUBLAS_COMPUTE_32F_PEDANTIC ||
      (compute == CUBLAS_COMPUTE_32F_FAST_TF32 && input == CUDA_R_32F);
  const bool is_supported =
      input == matmul.b.type && output == matmul.c.type &&
      (input == CUDA_R_64F
           ? is_f64 && output == input
           : is_f32 && (output == input || output == CUDA_R_32F));
  if (!is_supported) Decline(CUBLAS_STATUS_NOT_SUPPORTED);
  Require(matmul.operation.scale_type == (is_f64 ? CUDA_R_64F : CUDA_R_32F),
          CUBLAS_STATUS_INVALID_VALUE, "the scale type must be %s",
          is_f64 ? "CUDA_R_64F" : "CUDA_R_32F");
}

void CheckEpilogue(const Matmul& matmul) {
  const MatmulOperation& operation = matmul.operation;
  if (operation.epilogue == CUBLASLT_EPILOGUE_DEFAULT) return;
  const int activation = operation.epilogue & ~CUBLASLT_EPILOGUE_BIAS;
  const bool is_known = activation == 0
                            ? operation.HasBias()
                            : activation == CUBLASLT_EPILOGUE_RELU ||
                                  activation == CUBLASLT_EPILOGUE_GELU;
  if (!is_known || matmul.d.order != CUBLASLT_ORDER_COL ||
      (activation != 0 && matmul.d.type == CUDA_R_64F)) {
    Decline(CUBLAS_STATUS_NOT_SUPPORTED);
  }
  Require(!operation.HasBias() || operation.bias != 0,
          CUBLAS_STATUS_INVALID_VALUE, "the bias pointer is not set");
}

template <typename T>
T Gelu(T x) {
  const T scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x / 2 *
         (1 + std::tanh(scale * (x + static_cast<T>(0.044715) * x * x * x)));
}

template <typename T>
void RunIn(const Matmul& matmul, const MatmulOperands& operands,
           WorkMemory& memory) {
  const MatmulOperation& operation = matmul.operation;
  const StridedArray a = ArrayOf(matmul.a, operands.a, operation.transpose_a);
  const StridedArray b = ArrayOf(matmul.b, operands.b, operation.transpose_b);
  // Column by column, each matrix is its own transpose, so the factors swap.
  std::vector<T> d =
      Multiply({a.axes[0].size, b.axes[1].size, a.axes[2].size, a.axes[1].size},
               b.Load<T>(memory), a.Load<T>(memory),
               operation.compute_type == CUBLAS_COMPUTE_32F_FAST_TF32);
  const auto add = [&](T factor, const StridedArray& array) {
    const std::vector<T> terms = array.Load<T>(memory);
    for (size_t i = 0; i < d.size(); ++i) d[i] += factor * terms[i];
  };
  for (T& x : d) x *= static_cast<T>(operands.alpha);
  if (operands.beta != 0) add(operands.beta, ArrayOf(matmul.c, operands.c));
  if (operation.HasBias()) add(1, BiasOf(matmul));
  if ((operation.epilogue & CUBLASLT_EPILOGUE_RELU) != 0) {
    for (T& x : d) x = x > 0 ? x : 0;  // Drops NaN, as the library may.
  }
  if ((operation.epilogue & CUBLASLT_EPILOGUE_GELU) != 0) {
    for (T& x : d) x = Gelu(x);
  }
  ArrayOf(matmul.d, operands.d).Store(memory, d);
}

}  // namespace

void Matmul::Check() const {
  for (const auto& [name, layout] :
       {std::pair{'A', a}, {'B', b}, {'C', c}, {'D', d}}) {
    CheckLayout(name, layout, d.batch_count);
  }
  CheckShapes(*this);
  CheckTypes(*this);
  if (operation.pointer_mode != CUBLASLT_POINTER_MODE_HOST ||
      c.order != d.order)
    Decline(CUBLAS_STATUS_NOT_SUPPORTED);
  CheckEpilogue(*this);
}

void Matmul::CheckOperands(const MatmulOperands& operands) const {
  constexpr auto kInvalid = CUBLAS_STATUS_INVALID_VALUE;
  const StridedArray result = ArrayOf(d, operands.d);
  Require(!result.OverlapsItself(), kInvalid,
          "the matrices of D overlap each other");
  Require(!result.Overlaps(ArrayOf(a, operands.a)) &&
              !result.Overlaps(ArrayOf(b, operands.b)),
          kInvalid, "D overlaps A or B");
  Require(operands.c == operands.d
              ? c == d
              : operands.beta == 0 || !result.Overlaps(ArrayOf(c, operands.c)),
          kInvalid, "D overlaps C without being the same matrix");
}

void Matmul::Run(const MatmulOperands& operands, WorkMemory& memory) const {
  if (d.type == CUDA_R_64F) {
    RunIn<double>(*this, operands, memory);
  } else {
    RunIn<float>(*this, operands, memory);
  }
}

}  // namespace befrt::fake_gpu
