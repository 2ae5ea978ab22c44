#include "kernels/cuda/matmul.h"

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bef/status_macros.h"
#include "kernels/cuda/device_array.h"
#include "kernels/cuda/library.h"

#define BEFRT_BLAS_LT(function) BEFRT_ENTRY_POINT(BlasLtApi, function)

namespace befrt::cuda {
namespace {

struct BlasLtApi {
  static const SharedLibrary& Library() {
    static const auto& library = *new SharedLibrary(
        "libcublasLt.so.13",
        "matrix products need CUDA 13's cuBLAS; install it, or add its folder "
        "to LD_LIBRARY_PATH");
    return library;
  }

  static absl::StatusOr<void*> Find(const char* symbol) {
    return Library().Find(symbol);
  }

  static absl::Status Check(cublasStatus_t status, const char* symbol) {
    if (status == CUBLAS_STATUS_SUCCESS) return absl::OkStatus();
    const auto name = BEFRT_FIND_FUNCTION(Library(), cublasLtGetStatusName);
    return absl::Status(status == CUBLAS_STATUS_NOT_SUPPORTED
                            ? absl::StatusCode::kUnimplemented
                            : absl::StatusCode::kInternal,
                        absl::StrCat(symbol, " failed: ", name(status)));
  }
};

constexpr int64_t kLargestExtent = std::numeric_limits<int32_t>::max();
constexpr int64_t kLargestBatch = 65535;
// More than any device holds, and safe to multiply by a batch.
constexpr int64_t kLargestStride = int64_t{1} << 40;

// Calls `create(&descriptor, args...)`, and owns what it makes.
template <typename T, typename Create, typename Destroy, typename... Args>
absl::StatusOr<std::shared_ptr<T>> MakeDescriptor(const Create& create,
                                                  const Destroy& destroy,
                                                  Args... args) {
  T* descriptor = nullptr;
  BEFRT_RETURN_IF_ERROR(create(&descriptor, args...));
  return std::shared_ptr<T>(
      descriptor, [&destroy](T* done) { destroy(done).IgnoreError(); });
}

// The library insists on each attribute's exact size, so callers name the type.
template <typename T>
absl::Status Set(cublasLtMatrixLayout_t layout,
                 cublasLtMatrixLayoutAttribute_t attribute,
                 std::type_identity_t<T> value) {
  return BEFRT_BLAS_LT(cublasLtMatrixLayoutSetAttribute)(layout, attribute,
                                                         &value, sizeof(T));
}

template <typename T>
absl::Status Set(cublasLtMatmulDesc_t product,
                 cublasLtMatmulDescAttributes_t attribute,
                 std::type_identity_t<T> value) {
  return BEFRT_BLAS_LT(cublasLtMatmulDescSetAttribute)(product, attribute,
                                                       &value, sizeof(T));
}

template <typename T>
absl::Status Set(cublasLtMatmulPreference_t preference,
                 cublasLtMatmulPreferenceAttributes_t attribute,
                 std::type_identity_t<T> value) {
  return BEFRT_BLAS_LT(cublasLtMatmulPreferenceSetAttribute)(
      preference, attribute, &value, sizeof(T));
}

// The type of alpha and beta.
absl::StatusOr<cudaDataType_t> ScaleType(cublasComputeType_t type) {
  switch (type) {
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
      return CUDA_R_32F;
    case CUBLAS_COMPUTE_64F:
      return CUDA_R_64F;
    default:
      return absl::InvalidArgumentError(
          "a matrix product computes in f32, TF32 or f64");
  }
}

bool IsColumnMajor(int64_t rows, int64_t columns, Matmul::Strides strides) {
  return (rows == 1 || strides.row == 1) &&
         (columns == 1 || strides.column >= rows);
}

Matmul::Strides Transposed(Matmul::Strides strides) {
  return {strides.batch, strides.column, strides.row};
}

}  // namespace

absl::StatusOr<std::shared_ptr<BlasLt>> BlasLt::Create(Context& context) {
  BEFRT_ASSIGN_OR_RETURN(
      auto handle,
      Owned<cublasLtHandle_t>::Create(context, BEFRT_BLAS_LT(cublasLtDestroy),
                                      BEFRT_BLAS_LT(cublasLtCreate)));
  return std::make_shared<BlasLt>(std::move(handle));
}

absl::StatusOr<MatmulPlan::Matrix> MatmulPlan::Describe(
    cudaDataType_t type, int64_t batch, int64_t rows, int64_t columns,
    Matmul::Strides strides) {
  Matrix matrix{.layout = nullptr, .operation = CUBLAS_OP_N, .bytes = 0};
  if (!IsColumnMajor(rows, columns, strides)) {
    matrix.operation = CUBLAS_OP_T;
    std::swap(rows, columns);
    strides = Transposed(strides);
  }
  const int64_t leading = columns == 1 ? rows : strides.column;
  if (!IsColumnMajor(rows, columns, strides) || leading > kLargestExtent ||
      strides.batch < 0 || strides.batch > kLargestStride) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "cuBLASLt cannot take a matrix of %d by %d with strides %d and %d, "
        "one every %d elements",
        rows, columns, strides.row, strides.column, strides.batch));
  }
  BEFRT_ASSIGN_OR_RETURN(const int64_t element_bytes, ElementBytes(type));
  matrix.bytes =
      element_bytes * static_cast<uint64_t>((batch - 1) * strides.batch +
                                            (columns - 1) * leading + rows);

  BEFRT_ASSIGN_OR_RETURN(
      matrix.layout, MakeDescriptor<cublasLtMatrixLayoutOpaque_t>(
                         BEFRT_BLAS_LT(cublasLtMatrixLayoutCreate),
                         BEFRT_BLAS_LT(cublasLtMatrixLayoutDestroy), type, rows,
                         columns, leading));
  BEFRT_RETURN_IF_ERROR(Set<int32_t>(
      matrix.layout.get(), CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batch));
  BEFRT_RETURN_IF_ERROR(Set<int64_t>(
      matrix.layout.get(), CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
      batch == 1 ? 0 : strides.batch));
  return matrix;
}

absl::Status MatmulPlan::DescribeProduct(Matmul matmul) {
  auto& [operand_type, result_type, compute_type, batch, m, n, k, lhs, rhs, out,
         alignment] = matmul;
  if (std::min({batch, m, n, k}) < 1 || std::max({m, n, k}) > kLargestExtent ||
      batch > kLargestBatch) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "cuBLASLt cannot take %d products of %d by %d by %d", batch, m, k, n));
  }

  // The result cannot be transposed, so a row-major one is computed as
  // out^T = rhs^T lhs^T.
  swapped_ = out.column == 1 && IsColumnMajor(n, m, Transposed(out));
  if (swapped_) {
    std::swap(m, n);
    lhs = Transposed(std::exchange(rhs, Transposed(lhs)));
    out = Transposed(out);
  }
  BEFRT_ASSIGN_OR_RETURN(a_, Describe(operand_type, batch, m, k, lhs));
  BEFRT_ASSIGN_OR_RETURN(b_, Describe(operand_type, batch, k, n, rhs));
  BEFRT_ASSIGN_OR_RETURN(d_, Describe(result_type, batch, m, n, out));
  if (d_.operation != CUBLAS_OP_N) {
    return absl::InvalidArgumentError(
        "the result's rows or columns must have stride 1");
  }

  BEFRT_ASSIGN_OR_RETURN(scale_type_, ScaleType(compute_type));
  BEFRT_ASSIGN_OR_RETURN(product_, MakeDescriptor<cublasLtMatmulDescOpaque_t>(
                                       BEFRT_BLAS_LT(cublasLtMatmulDescCreate),
                                       BEFRT_BLAS_LT(cublasLtMatmulDescDestroy),
                                       compute_type, scale_type_));
  BEFRT_RETURN_IF_ERROR(
      Set<int32_t>(product_.get(), CUBLASLT_MATMUL_DESC_TRANSA, a_.operation));
  return Set<int32_t>(product_.get(), CUBLASLT_MATMUL_DESC_TRANSB,
                      b_.operation);
}

absl::Status MatmulPlan::ChooseAlgorithm(uint32_t alignment) {
  BEFRT_ASSIGN_OR_RETURN(const auto preference,
                         MakeDescriptor<cublasLtMatmulPreferenceOpaque_t>(
                             BEFRT_BLAS_LT(cublasLtMatmulPreferenceCreate),
                             BEFRT_BLAS_LT(cublasLtMatmulPreferenceDestroy)));
  BEFRT_RETURN_IF_ERROR(Set<uint64_t>(preference.get(),
                                      CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                      Stream::kWorkspaceBytes));
  // The other schemes of split-k round partial sums to the result's type.
  BEFRT_RETURN_IF_ERROR(Set<uint32_t>(
      preference.get(), CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
      CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE));
  for (const auto matrix : {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
                            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    BEFRT_RETURN_IF_ERROR(Set<uint32_t>(preference.get(), matrix, alignment));
  }

  std::array<cublasLtMatmulHeuristicResult_t, 8> best_first{};
  int count = 0;
  BEFRT_RETURN_IF_ERROR(library_->handle.context().Call(
      BEFRT_BLAS_LT(cublasLtMatmulAlgoGetHeuristic), library_->handle.get(),
      product_.get(), a_.layout.get(), b_.layout.get(), d_.layout.get(),
      d_.layout.get(), preference.get(), best_first.size(), best_first.data(),
      &count));
  for (const auto& result : std::span(best_first).first(count)) {
    if (result.state != CUBLAS_STATUS_SUCCESS) continue;
    algorithm_ = result.algo;
    return absl::OkStatus();
  }
  return absl::UnimplementedError(
      "cuBLASLt has no algorithm for this matrix product");
}

absl::StatusOr<std::unique_ptr<MatmulPlan>> MatmulPlan::Create(
    std::shared_ptr<BlasLt> library, const Matmul& matmul) {
  auto plan = std::make_unique<MatmulPlan>();
  plan->library_ = std::move(library);
  BEFRT_RETURN_IF_ERROR(plan->DescribeProduct(matmul));
  BEFRT_RETURN_IF_ERROR(plan->ChooseAlgorithm(matmul.alignment));
  return plan;
}

std::array<uint64_t, 3> MatmulPlan::bytes() const {
  if (swapped_) return {b_.bytes, a_.bytes, d_.bytes};
  return {a_.bytes, b_.bytes, d_.bytes};
}

absl::Status MatmulPlan::Run(Stream& stream, const Addresses& addresses) const {
  void* a = AsPointer(addresses[swapped_ ? 1 : 0]);
  void* b = AsPointer(addresses[swapped_ ? 0 : 1]);
  void* d = AsPointer(addresses[2]);
  static constexpr float kFloats[] = {0, 1};
  static constexpr double kDoubles[] = {0, 1};
  const auto scale = [&](int value) -> const void* {
    if (scale_type_ == CUDA_R_64F) return &kDoubles[value];
    return &kFloats[value];
  };
  return stream.WithWorkspace(Stream::kWorkspaceBytes, [&](void* workspace) {
    return BEFRT_BLAS_LT(cublasLtMatmul)(
        library_->handle.get(), product_.get(), scale(1), a, a_.layout.get(), b,
        b_.layout.get(), scale(0), d, d_.layout.get(), d, d_.layout.get(),
        &algorithm_, workspace, Stream::kWorkspaceBytes, stream.get());
  });
}

}  // namespace befrt::cuda
