#include "kernels/cuda/blas_kernels.h"

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "absl/strings/str_format.h"
#include "kernels/cuda/binding.h"
#include "kernels/cuda/blas.h"
#include "kernels/cuda/blocking.h"
#include "runtime/scalar_types.h"
#include "runtime/typed_kernel.h"

namespace befrt::cuda {
namespace {

// The type of an op's alpha and beta, which the kernel takes as a Value.
class ScalarType {
 public:
  explicit ScalarType(cudaDataType_t type) : type_(type) {}

  absl::Status ExpectAt(std::initializer_list<size_t> operands,
                        const LoadContext& context) const {
    const std::string_view name = Name();
    if (name.empty()) {
      return absl::InvalidArgumentError(
          absl::StrFormat("cuBLAS has no scalars of cudaDataType_t %d", type_));
    }
    for (const size_t operand : operands) {
      if (context.operand_types()[operand] == name) continue;
      return absl::InvalidArgumentError(
          absl::StrFormat("operand %d has type %s, but must have %s", operand,
                          context.operand_types()[operand], name));
    }
    return absl::OkStatus();
  }

  Scalar Read(Value value) const {
    if (type_ == CUDA_C_64F) return {type_, value.As<Complex128>().value};
    return {type_, value.contents().Get<uint64_t>()};
  }

 private:
  std::string_view Name() const {
    switch (type_) {
      case CUDA_R_32I:
        return "i32";
      case CUDA_R_16F:
        return "f16";
      case CUDA_R_32F:
        return "f32";
      case CUDA_R_64F:
        return "f64";
      case CUDA_C_32F:
        return "complex<f32>";
      case CUDA_C_64F:
        return "complex<f64>";
      default:
        return {};
    }
  }

  cudaDataType_t type_;
};

void CreateBlas(Runtime& runtime, Context& context, Promise<Blas> blas) {
  SetBlocking(runtime, std::move(blas), [&] { return Blas::Create(context); });
}

// What axpy and scal have in common.
class VectorKernel {
 public:
  explicit VectorKernel(LoadContext& context)
      : alpha_type_(Enumerator<cudaDataType_t>(context, "alpha_type")),
        x_type_(Enumerator<cudaDataType_t>(context, "x_type")),
        execution_type_(Enumerator<cudaDataType_t>(context, "execution_type")) {
  }

  absl::Status Prepare(LoadContext& context) const {
    return alpha_type_.ExpectAt({3}, context);
  }

 protected:
  ScalarType alpha_type_;
  cudaDataType_t x_type_, execution_type_;
};

class AxpyKernel : public VectorKernel {
 public:
  explicit AxpyKernel(LoadContext& context)
      : VectorKernel(context),
        y_type_(Enumerator<cudaDataType_t>(context, "y_type")) {}

  absl::Status operator()(Blas& blas, const Stream& stream, int32_t n,
                          Value alpha, const DeviceBuffer& x,
                          int32_t x_increment, const DeviceBuffer& y,
                          int32_t y_increment) const {
    return blas.Run(stream, Axpy{.n = n,
                                 .alpha = alpha_type_.Read(alpha),
                                 .x = {{x, x_type_}, x_increment},
                                 .y = {{y, y_type_}, y_increment},
                                 .execution_type = execution_type_});
  }

 private:
  cudaDataType_t y_type_;
};

class ScalKernel : public VectorKernel {
 public:
  using VectorKernel::VectorKernel;

  absl::Status operator()(Blas& blas, const Stream& stream, int32_t n,
                          Value alpha, const DeviceBuffer& x,
                          int32_t increment) const {
    return blas.Run(stream, Scal{.n = n,
                                 .alpha = alpha_type_.Read(alpha),
                                 .x = {{x, x_type_}, increment},
                                 .execution_type = execution_type_});
  }
};

struct GemmAlgorithm final : Object {
  static constexpr std::string_view kTypeName = "!tfrt_gpu.blas.gemm.algo";

  cublasGemmAlgo_t value = CUBLAS_GEMM_DEFAULT;
};

class NameAlgorithm {
 public:
  explicit NameAlgorithm(LoadContext& context) {
    algorithm_.value = Enumerator<cublasGemmAlgo_t>(context, "algorithm");
  }

  GemmAlgorithm& operator()() { return algorithm_; }

 private:
  GemmAlgorithm algorithm_;
};

class GemmBatchKernel {
 public:
  explicit GemmBatchKernel(LoadContext& context)
      : transpose_a_(Enumerator<cublasOperation_t>(context, "transpose_a")),
        transpose_b_(Enumerator<cublasOperation_t>(context, "transpose_b")),
        a_type_(Enumerator<cudaDataType_t>(context, "a_type")),
        b_type_(Enumerator<cudaDataType_t>(context, "b_type")),
        c_type_(Enumerator<cudaDataType_t>(context, "c_type")),
        compute_type_(Enumerator<cublasComputeType_t>(context, "compute_type")),
        scalar_type_(Gemm::ScalarType(compute_type_, c_type_)) {}

  const ScalarType& scalar_type() const { return scalar_type_; }

  absl::Status Prepare(LoadContext& context) const {
    return scalar_type_.ExpectAt({5, 12}, context);
  }

  absl::Status operator()(Blas& blas, const Stream& stream, int32_t m,
                          int32_t n, int32_t k, Value alpha,
                          const DeviceBuffer& a, int32_t lda, int64_t a_stride,
                          const DeviceBuffer& b, int32_t ldb, int64_t b_stride,
                          Value beta, const DeviceBuffer& c, int32_t ldc,
                          int64_t c_stride, int32_t count,
                          const GemmAlgorithm& algorithm) const {
    return blas.Run(stream, Gemm{.transpose_a = transpose_a_,
                                 .transpose_b = transpose_b_,
                                 .m = m,
                                 .n = n,
                                 .k = k,
                                 .count = count,
                                 .alpha = scalar_type_.Read(alpha),
                                 .beta = scalar_type_.Read(beta),
                                 .a = {{a, a_type_}, lda, a_stride},
                                 .b = {{b, b_type_}, ldb, b_stride},
                                 .c = {{c, c_type_}, ldc, c_stride},
                                 .compute_type = compute_type_,
                                 .algorithm = algorithm.value});
  }

 private:
  cublasOperation_t transpose_a_, transpose_b_;
  cudaDataType_t a_type_, b_type_, c_type_;
  cublasComputeType_t compute_type_;
  ScalarType scalar_type_;
};

// A batch of one.
class GemmKernel {
 public:
  explicit GemmKernel(LoadContext& context) : batch_(context) {}

  absl::Status Prepare(LoadContext& context) const {
    return batch_.scalar_type().ExpectAt({5, 10}, context);
  }

  absl::Status operator()(Blas& blas, const Stream& stream, int32_t m,
                          int32_t n, int32_t k, Value alpha,
                          const DeviceBuffer& a, int32_t lda,
                          const DeviceBuffer& b, int32_t ldb, Value beta,
                          const DeviceBuffer& c, int32_t ldc,
                          const GemmAlgorithm& algorithm) const {
    return batch_(blas, stream, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c,
                  ldc, 0, 1, algorithm);
  }

 private:
  GemmBatchKernel batch_;
};

class TrsmKernel {
 public:
  explicit TrsmKernel(LoadContext& context)
      : side_(Enumerator<cublasSideMode_t>(context, "side")),
        fill_(Enumerator<cublasFillMode_t>(context, "fill")),
        transpose_(Enumerator<cublasOperation_t>(context, "transpose")),
        diagonal_(Enumerator<cublasDiagType_t>(context, "diagonal")),
        type_(Enumerator<cudaDataType_t>(context, "data_type")) {}

  absl::Status Prepare(LoadContext& context) const {
    return ScalarType(type_).ExpectAt({4}, context);
  }

  void operator()(Runtime& runtime, Blas& blas, Stream& stream, int32_t m,
                  int32_t n, Value alpha, const DeviceBuffer& a, int32_t lda,
                  const DeviceBuffer& b, int32_t ldb, int32_t count,
                  Promise<Chain> done) const {
    const int64_t order = side_ == CUBLAS_SIDE_LEFT ? m : n;
    const Trsm trsm = {.side = side_,
                       .fill = fill_,
                       .transpose = transpose_,
                       .diagonal = diagonal_,
                       .m = m,
                       .n = n,
                       .count = count,
                       .alpha = ScalarType(type_).Read(alpha),
                       .a = {{a, type_}, lda, order * lda},
                       .b = {{b, type_}, ldb, int64_t{n} * ldb}};
    SetBlocking(runtime, std::move(done),
                [&blas, &stream, trsm] { return blas.Run(stream, trsm); });
  }

 private:
  cublasSideMode_t side_;
  cublasFillMode_t fill_;
  cublasOperation_t transpose_;
  cublasDiagType_t diagonal_;
  cudaDataType_t type_;
};

}  // namespace

absl::Status RegisterBlasKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt_gpu.blas.create", kKernel<CreateBlas>},
      {"tfrt_gpu.blas.axpy", kStatefulKernel<AxpyKernel>},
      {"tfrt_gpu.blas.scal", kStatefulKernel<ScalKernel>},
      {"tfrt_gpu.blas.gemm.algo", kStatefulKernel<NameAlgorithm>},
      {"tfrt_gpu.blas.gemm", kStatefulKernel<GemmKernel>},
      {"tfrt_gpu.blas.gemm.batch", kStatefulKernel<GemmBatchKernel>},
      {"tfrt_gpu.blas.trsm.batch", kStatefulKernel<TrsmKernel>},
  });
}

}  // namespace befrt::cuda
