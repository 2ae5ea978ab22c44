#include "integration_tests/fake_gpu/libraries/fourier.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "integration_tests/fake_gpu/device/failure.h"

namespace befrt::fake_gpu {
namespace {

using Numbers = std::vector<Number>;

// Of the `n` numbers at `x`, `step` apart. It splits by the least factor of n.
Numbers Dft(const Number* x, int64_t n, int64_t step, int sign) {
  if (n == 1) return {*x};
  int64_t radix = 2;
  while (n % radix != 0) ++radix;
  Numbers sums(n);
  for (int64_t r = 0; r < radix; ++r) {
    const Numbers part = Dft(x + r * step, n / radix, step * radix, sign);
    for (int64_t k = 0; k < n; ++k) {
      const int64_t turn = r * k % n;
      Number root = std::polar(1.0, sign * 2 * std::numbers::pi * turn / n);
      // As in any real implementation, 1, i, -1 and -i are exact.
      if (4 * turn % n == 0)
        root = {std::round(root.real()), std::round(root.imag())};
      sums[k] += root * part[k % part.size()];
    }
  }
  return sums;
}

// Along an axis of `n` numbers, `step` apart.
void TransformAxis(Numbers& x, int64_t n, int64_t step, int sign) {
  for (size_t block = 0; block < x.size(); block += n * step) {
    for (size_t first = block; first < block + step; ++first) {
      const Numbers line = Dft(&x[first], n, step, sign);
      for (int64_t k = 0; k < n; ++k) x[first + k * step] = line[k];
    }
  }
}

// Rows of `n` numbers, from their first n / 2 + 1.
Numbers CompleteRows(const Numbers& halves, int64_t n, double tolerance) {
  double largest = 0;
  for (const Number x : halves) largest = std::max(largest, std::abs(x));
  Numbers rows;
  for (size_t row = 0; row < halves.size(); row += n / 2 + 1) {
    for (int64_t k = 0; k < n; ++k) {
      rows.push_back(2 * k <= n ? halves[row + k]
                                : std::conj(halves[row + n - k]));
      const bool is_own_mirror = 2 * k % n == 0;
      if (is_own_mirror && std::abs(rows.back().imag()) > tolerance * largest)
        Reject(CUDA_ERROR_LAUNCH_FAILED, "the input is not Hermitian");
    }
  }
  return rows;
}

Numbers HalveRows(const Numbers& rows, int64_t n) {
  Numbers halves;
  for (auto row = rows.begin(); row != rows.end(); row += n)
    halves.insert(halves.end(), row, row + n / 2 + 1);
  return halves;
}

}  // namespace

void Transform::Run(int sign, WorkMemory& memory) const {
  Numbers x = in.Load(memory);
  int64_t step = in.axes.back().size;
  for (size_t axis = in.axes.size() - 2; axis >= 1; --axis) {
    TransformAxis(x, in.axes[axis].size, step, sign);
    step *= in.axes[axis].size;
  }
  const int64_t n = (ToReals() ? out : in).axes.back().size;
  if (ToReals()) {
    in.Store(memory, Numbers(x.size(), {NAN, NAN}));
    x = CompleteRows(x, n, in.type == CUDA_C_32F ? 1e-4 : 1e-12);
  }
  TransformAxis(x, n, 1, sign);
  out.Store(memory, FromReals() ? HalveRows(x, n) : x);
}

}  // namespace befrt::fake_gpu
