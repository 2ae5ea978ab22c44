// Runs cuBLAS, cuSOLVER and cuFFT on whatever driver is there, the fake or a
// real one. Each problem is built from its answer, or summed in plain loops.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <random>
#include <vector>

#include "kernels/cuda/blas.h"
#include "kernels/cuda/fft.h"
#include "kernels/cuda/solver.h"

namespace befrt::cuda {
namespace {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

#define EXPECT_OK(call) EXPECT_EQ(call, absl::OkStatus())

// Column-major matrices, with gaps between columns and between matrices.
struct HostMatrices {
  Number& operator()(int matrix, int row, int column) {
    return values[matrix * stride + column * ld + row];
  }
  Number After(cublasOperation_t op, int matrix, int row, int column) {
    if (op == CUBLAS_OP_N) return (*this)(matrix, row, column);
    const Number mirror = (*this)(matrix, /*row=*/column, /*column=*/row);
    return op == CUBLAS_OP_C ? std::conj(mirror) : mirror;
  }

  int ld, stride;
  Numbers values;
};

class DenseLibrariesTest : public ::testing::TestWithParam<cudaDataType_t> {
 protected:
  static constexpr int kTrials = 40;

  static cudaDataType_t Type() { return GetParam(); }
  static bool IsComplex(cudaDataType_t type = Type()) {
    return type == CUDA_C_32F || type == CUDA_C_64F;
  }
  static bool IsDouble() {
    return Type() == CUDA_R_64F || Type() == CUDA_C_64F;
  }
  static Scalar AsScalar(Number x) {
    return IsDouble() ? Scalar(Type(), x)
                      : Scalar(Type(), std::complex<float>(x));
  }

  int Between(int low, int high) {
    return std::uniform_int_distribution(low, high)(random_);
  }
  template <typename Enum>
  Enum UpTo(Enum last) {
    return static_cast<Enum>(Between(0, last));
  }
  Number Random(bool is_complex = IsComplex()) {
    return Number(Between(-3, 3), is_complex ? Between(-3, 3) : 0);
  }
  Numbers RandomNumbers(int64_t count, bool is_complex = IsComplex()) {
    Numbers values(count);
    for (Number& value : values) value = Random(is_complex);
    return values;
  }
  HostMatrices RandomMatrices(int count, int rows, int columns) {
    const int ld = rows + Between(0, 2), stride = ld * columns + Between(0, 2);
    return {ld, stride, RandomNumbers(int64_t{count} * stride)};
  }
  // Well conditioned, and zero in the other triangle.
  HostMatrices RandomTriangles(int count, int n, cublasFillMode_t fill,
                               double diagonal) {
    HostMatrices a = RandomMatrices(count, n, n);
    ForEach(count, n, n, [&](int b, int i, int j) {
      if (!IsIn(fill, i, j)) a(b, i, j) = 0;
      if (i == j) a(b, i, j) = diagonal;
    });
    return a;
  }
  static bool IsIn(cublasFillMode_t fill, int row, int column) {
    return fill == CUBLAS_FILL_MODE_LOWER ? row >= column : row <= column;
  }
  static void ForEach(int count, int rows, int columns, const auto& visit) {
    for (int i = 0; i < count * rows * columns; ++i)
      visit(i / columns / rows, i / columns % rows, i % columns);
  }

  template <typename T>
  Ref<DeviceBuffer> UploadRaw(const std::vector<T>& values) {
    Ref<DeviceBuffer> buffer =
        DeviceBuffer::Allocate(*context_, values.size() * sizeof(T)).value();
    EXPECT_OK(stream_->Copy(buffer->address(), AsAddress(values.data()),
                            buffer->size()));
    EXPECT_OK(stream_->Synchronize());
    return buffer;
  }
  template <typename T>
  std::vector<T> DownloadRaw(const DeviceBuffer& buffer) {
    std::vector<T> values(buffer.size() / sizeof(T));
    EXPECT_OK(stream_->Copy(AsAddress(values.data()), buffer.address(),
                            buffer.size()));
    EXPECT_OK(stream_->Synchronize());
    return values;
  }

  static std::vector<double> Parts(const Numbers& values, bool is_complex) {
    std::vector<double> parts;
    for (const Number value : values) {
      parts.push_back(value.real());
      if (is_complex) parts.push_back(value.imag());
    }
    return parts;
  }
  Ref<DeviceBuffer> Upload(const Numbers& values,
                           bool is_complex = IsComplex()) {
    const std::vector<double> parts = Parts(values, is_complex);
    return IsDouble()
               ? UploadRaw(parts)
               : UploadRaw(std::vector<float>(parts.begin(), parts.end()));
  }
  // The gaps too must hold what they did.
  void ExpectHolds(const DeviceBuffer& buffer, const Numbers& values,
                   bool is_complex = IsComplex()) {
    const std::vector<double> parts = Parts(values, is_complex);
    if (IsDouble()) {
      EXPECT_THAT(DownloadRaw<double>(buffer),
                  testing::Pointwise(testing::DoubleNear(1e-11), parts));
    } else {
      EXPECT_THAT(DownloadRaw<float>(buffer),
                  testing::Pointwise(testing::FloatNear(1e-3), parts));
    }
  }
  static Matrices On(const DeviceBuffer& buffer, const HostMatrices& layout) {
    return {{buffer, Type()}, layout.ld, layout.stride};
  }

  Ref<Context> context_ =
      Context::Primary(*Gpu::Get(0).value(), nullptr).value();
  Ref<Stream> stream_ = Stream::Create(*context_).value();
  std::mt19937 random_{1};
};

TEST_P(DenseLibrariesTest, MultipliesMatrices) {
  const Ref<Blas> blas = Blas::Create(*context_).value();
  for (int trial = 0; trial < kTrials; ++trial) {
    const int count = Between(1, 3), m = Between(1, 5), n = Between(1, 5),
              k = Between(1, 5);
    const auto op_a = UpTo(CUBLAS_OP_C), op_b = UpTo(CUBLAS_OP_C);
    HostMatrices a = op_a == CUBLAS_OP_N ? RandomMatrices(count, m, k)
                                         : RandomMatrices(count, k, m);
    HostMatrices b = op_b == CUBLAS_OP_N ? RandomMatrices(count, k, n)
                                         : RandomMatrices(count, n, k);
    HostMatrices c = RandomMatrices(count, m, n);
    const Number alpha = Random(), beta = Random();
    const Ref<DeviceBuffer> on_a = Upload(a.values), on_b = Upload(b.values),
                            on_c = Upload(c.values);
    EXPECT_OK(blas->Run(
        *stream_, Gemm{op_a, op_b, m, n, k, count, AsScalar(alpha),
                       AsScalar(beta), On(*on_a, a), On(*on_b, b), On(*on_c, c),
                       IsDouble() ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F}));
    ForEach(count, m, n, [&](int g, int i, int j) {
      c(g, i, j) *= beta;
      for (int p = 0; p < k; ++p)
        c(g, i, j) += alpha * a.After(op_a, g, i, p) * b.After(op_b, g, p, j);
    });
    ExpectHolds(*on_c, c.values);
  }
}

TEST_P(DenseLibrariesTest, KeepsItsPrecisionWithATensorOpAlgorithm) {
  const Ref<DeviceBuffer> a = Upload({2049}), b = Upload({1}), c = Upload({0});
  EXPECT_OK(Blas::Create(*context_).value()->Run(
      *stream_, Gemm{CUBLAS_OP_N,
                     CUBLAS_OP_N,
                     1,
                     1,
                     1,
                     1,
                     AsScalar(1),
                     AsScalar(0),
                     {{*a, Type()}, 1},
                     {{*b, Type()}, 1},
                     {{*c, Type()}, 1},
                     IsDouble() ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                     CUBLAS_GEMM_DEFAULT_TENSOR_OP}));
  ExpectHolds(*c, {2049});
}

TEST_P(DenseLibrariesTest, WritesBetweenButNotOverItsInputs) {
  const Ref<Blas> blas = Blas::Create(*context_).value();
  const Ref<DeviceBuffer> matrix = Upload({1, 2, 3, 4, 5, 6});
  const auto from = [&](uint64_t element) {
    return DeviceArray{*matrix, Type(), element * matrix->size() / 6};
  };
  const auto add = [&](uint64_t x, uint64_t y) {
    return blas->Run(*stream_,
                     Axpy{2, AsScalar(10), {from(x), 2}, {from(y), 2}, Type()});
  };
  const auto solve = [&](uint64_t a, uint64_t b) {
    return blas->Run(*stream_, Trsm{CUBLAS_SIDE_LEFT,
                                    CUBLAS_FILL_MODE_LOWER,
                                    CUBLAS_OP_N,
                                    CUBLAS_DIAG_NON_UNIT,
                                    1,
                                    2,
                                    1,
                                    AsScalar(1),
                                    {from(a), 2},
                                    {from(b), 2}});
  };
  const absl::Status refused =
      absl::InvalidArgumentError("the result would overwrite an input");
  EXPECT_EQ(add(0, 2), refused);
  EXPECT_EQ(solve(3, 1), refused);
  EXPECT_OK(add(0, 1));
  EXPECT_OK(solve(2, 1));
  ExpectHolds(*matrix, {1, 4, 3, 34.0 / 3, 5, 6});
}

TEST_P(DenseLibrariesTest, SolvesTriangularSystems) {
  const Ref<Blas> blas = Blas::Create(*context_).value();
  for (int trial = 0; trial < kTrials; ++trial) {
    const int count = Between(1, 3), m = Between(1, 4), n = Between(1, 4);
    const auto side = UpTo(CUBLAS_SIDE_RIGHT);
    const auto fill = UpTo(CUBLAS_FILL_MODE_UPPER);
    const auto op = UpTo(CUBLAS_OP_C);
    const auto diagonal = UpTo(CUBLAS_DIAG_UNIT);
    const bool is_unit = diagonal == CUBLAS_DIAG_UNIT;
    const int order = side == CUBLAS_SIDE_LEFT ? m : n;
    HostMatrices a = RandomTriangles(count, order, fill, is_unit ? 1 : 8);
    HostMatrices x = RandomMatrices(count, m, n), b = x;
    ForEach(count, m, n, [&](int g, int i, int j) {
      Number sum = 0;
      for (int p = 0; p < order; ++p) {
        sum += side == CUBLAS_SIDE_LEFT ? a.After(op, g, i, p) * x(g, p, j)
                                        : x(g, i, p) * a.After(op, g, p, j);
      }
      b(g, i, j) = sum / 2.0;
    });
    ForEach(count, order, order, [&](int g, int i, int j) {
      if (!IsIn(fill, i, j) || (is_unit && i == j)) a(g, i, j) = 99;  // Unread.
    });
    const Ref<DeviceBuffer> on_a = Upload(a.values), on_b = Upload(b.values);
    EXPECT_OK(
        blas->Run(*stream_, Trsm{side, fill, op, diagonal, m, n, count,
                                 AsScalar(2), On(*on_a, a), On(*on_b, b)}));
    ExpectHolds(*on_b, x.values);
  }
}

TEST_P(DenseLibrariesTest, FactorsAndKeepsTheOtherTriangle) {
  const Ref<Solver> solver = Solver::Create(*context_).value();
  for (int trial = 0; trial < kTrials; ++trial) {
    // The first trial's batch needs more than one block of threads.
    const int count = trial == 0 ? 300 : Between(1, 3), n = Between(1, 6);
    const auto fill = UpTo(CUBLAS_FILL_MODE_UPPER);
    const bool is_lower = fill == CUBLAS_FILL_MODE_LOWER;
    HostMatrices factor = RandomTriangles(count, n, fill, 8), a = factor;
    ForEach(count, n, n, [&](int g, int i, int j) {
      a(g, i, j) = 0;
      for (int p = 0; p < n; ++p) {
        a(g, i, j) +=
            factor.After(is_lower ? CUBLAS_OP_N : CUBLAS_OP_C, g, i, p) *
            factor.After(is_lower ? CUBLAS_OP_C : CUBLAS_OP_N, g, p, j);
      }
    });
    ForEach(count, n, n, [&](int g, int i, int j) {
      if (!IsIn(fill, i, j)) factor(g, i, j) = a(g, i, j) = Random();
    });
    const Ref<DeviceBuffer> on_a = Upload(a.values);
    const Ref<DeviceBuffer> info = UploadRaw(std::vector<int32_t>(count, -1));
    const Cholesky cholesky = {fill, n, On(*on_a, a), {*info, CUDA_R_32I}};
    const Ref<DeviceBuffer> workspace = UploadRaw(std::vector<char>(
        solver->CholeskyWorkspaceBytes(*stream_, fill, n, Type(), a.ld)
            .value()));
    EXPECT_OK(count == 1 ? solver->Run(*stream_, cholesky, {*workspace, Type()})
                         : solver->RunBatch(*stream_, cholesky, count));
    ExpectHolds(*on_a, factor.values);
    EXPECT_THAT(DownloadRaw<int32_t>(*info), testing::Each(0));
  }
}

// Two dimensions of padded rows, there and back.
TEST_P(DenseLibrariesTest, TransformsBatches) {
  for (int trial = 0; trial < kTrials / 4; ++trial) {
    const int count = Between(1, 3), m = Between(2, 4), n = Between(2, 7);
    const int kept = IsComplex() ? n : n / 2 + 1;
    const int in_row = n + 2 * Between(0, 1), out_row = kept + Between(0, 2);
    const std::vector<int64_t> in_strides = {int64_t{m} * in_row, in_row, 1};
    const std::vector<int64_t> out_strides = {int64_t{m} * out_row, out_row, 1};
    Numbers x = RandomNumbers(count * in_strides[0]);
    Numbers y(count * out_strides[0]);
    const Ref<DeviceBuffer> on_x = Upload(x), on_y = Upload(y, true);
    const auto run = [&](const Fft& fft, int direction, DeviceBuffer& from,
                         DeviceBuffer& to) {
      const Ref<FftPlan> plan = FftPlan::Create(*context_, fft).value();
      const Ref<DeviceBuffer> workspace =
          UploadRaw(std::vector<char>(plan->workspace_bytes()));
      EXPECT_OK(plan->Run(*stream_, direction, {from}, {to}, {*workspace}));
    };
    const cufftType both = IsDouble() ? CUFFT_Z2Z : CUFFT_C2C;
    const cufftType forward = IsDouble() ? CUFFT_D2Z : CUFFT_R2C;
    const cufftType inverse = IsDouble() ? CUFFT_Z2D : CUFFT_C2R;

    run({IsComplex() ? both : forward, count, {m, n}, in_strides, out_strides},
        CUFFT_FORWARD, *on_x, *on_y);
    ForEach(count, m, kept, [&](int g, int u, int v) {
      ForEach(1, m, n, [&](int, int i, int j) {
        const double turns = 1.0 * u * i / m + 1.0 * v * j / n;
        y[(g * m + u) * out_row + v] +=
            x[(g * m + i) * in_row + j] *
            std::polar(1.0, -2 * std::numbers::pi * turns);
      });
    });
    ExpectHolds(*on_y, y, true);

    run({IsComplex() ? both : inverse, count, {m, n}, out_strides, in_strides},
        CUFFT_INVERSE, *on_y, *on_x);
    ForEach(count, m, n,
            [&](int g, int i, int j) { x[(g * m + i) * in_row + j] *= m * n; });
    ExpectHolds(*on_x, x);
  }
}

INSTANTIATE_TEST_SUITE_P(EachPrecision, DenseLibrariesTest,
                         testing::Values(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F,
                                         CUDA_C_64F));

}  // namespace
}  // namespace befrt::cuda
