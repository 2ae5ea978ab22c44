#include "kernels/cuda/tensor_kernels.h"

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "bef/array_type.h"
#include "bef/status_macros.h"
#include "kernels/cuda/device_buffer.h"
#include "kernels/print_line.h"
#include "kernels/tensor/shape.h"
#include "runtime/tensor.h"
#include "runtime/typed_kernel.h"

namespace befrt::cuda {
namespace {

template <const std::string_view& kElement>
absl::StatusOr<Ref<Tensor>> MakeTensor(Ref<DeviceBuffer> buffer,
                                       const Shape& shape) {
  BEFRT_ASSIGN_OR_RETURN(ArrayType type,
                         ArrayType::Create(kElement, shape.dims));
  if (buffer->size() != type.byte_size()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "tfrt_gpu.tensor.make failed: buffer_size (%d) is not equal to the "
        "number of elements in shape ([%s]) times element size (%d)",
        buffer->size(), absl::StrJoin(type.shape(), ", "),
        type.element().size));
  }
  return MakeRef<Tensor>(std::move(type), std::move(buffer));
}

absl::Status PrintMetadata(const Tensor& tensor) {
  if (tensor.host_buffer() != nullptr) {
    return absl::InvalidArgumentError("the tensor is not on a GPU");
  }
  PrintLine("DenseGpuTensor<dtype=%s, shape=[%s], pointer=%#x (CUDA)>",
            tensor.type().element().name,
            absl::StrJoin(tensor.type().shape(), ", "),
            AsAddress(tensor.buffer().pointer()));
  return absl::OkStatus();
}

constexpr std::string_view kI8 = "i8";

}  // namespace

absl::Status RegisterTensorKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt_gpu.tensor.make.i8", kKernel<MakeTensor<kI8>>},
      {"tfrt_gpu.tensor.make.i32", kKernel<MakeTensor<kTypeNameOf<int32_t>>>},
      {"tfrt_gpu.tensor.make.i64", kKernel<MakeTensor<kTypeNameOf<int64_t>>>},
      {"tfrt_gpu.tensor.make.f32", kKernel<MakeTensor<kTypeNameOf<float>>>},
      {"tfrt_gpu.tensor.make.f64", kKernel<MakeTensor<kTypeNameOf<double>>>},
      {"tfrt_gpu.tensor.print_metadata", kKernel<PrintMetadata>},
  });
}

}  // namespace befrt::cuda
