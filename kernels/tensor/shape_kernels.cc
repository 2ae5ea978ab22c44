#include "kernels/tensor/shape_kernels.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "kernels/print_line.h"
#include "kernels/tensor/shape.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

class BuildShape {
 public:
  explicit BuildShape(LoadContext& context)
      : shape_(
            MakeRef<Shape>(context.Attribute<std::vector<int64_t>>("value"))) {}
  absl::Status Prepare(LoadContext&) {
    if (std::ranges::any_of(shape_->dims, [](int64_t n) { return n < 0; })) {
      return absl::InvalidArgumentError("the shape has a negative dimension");
    }
    return absl::OkStatus();
  }
  Shape& operator()() const { return *shape_; }

 private:
  Ref<Shape> shape_;
};

bool EqualShape(const Shape& a, const Shape& b) { return a.dims == b.dims; }

absl::StatusOr<int64_t> CountElements(const Shape& shape) {
  if (std::ranges::count(shape.dims, 0) > 0) return 0;
  int64_t count = 1;
  for (int64_t size : shape.dims) {
    if (__builtin_mul_overflow(count, size, &count)) {
      return absl::OutOfRangeError(
          absl::StrFormat("[%s] has more elements than an i64 can count",
                          absl::StrJoin(shape.dims, ", ")));
    }
  }
  return count;
}

Chain PrintShape(const Shape& shape) {
  PrintLine("shape = [%s]", absl::StrJoin(shape.dims, ", "));
  return {};
}

}  // namespace

absl::Status RegisterShapeKernels(KernelRegistry& registry) {
  return registry.Add({
      {"ts.build_shape", kStatefulKernel<BuildShape>},
      {"ts.equal_shape", kKernel<EqualShape>},
      {"ts.get_num_elements", kKernel<CountElements>},
      {"ts.print_shape", kKernel<PrintShape>},
  });
}

}  // namespace befrt
