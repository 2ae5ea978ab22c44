#include "kernels/tensor/tensor_kernels.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "bef/status_macros.h"
#include "kernels/print_line.h"
#include "kernels/tensor/buffer_kernels.h"
#include "kernels/tensor/elements.h"
#include "kernels/tensor/shape.h"
#include "kernels/tensor/shape_kernels.h"
#include "runtime/runtime.h"
#include "runtime/tensor.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

constexpr int kMaxRankInName = 4;

// One class serves all element types: the kernel's `data` says which.
const ElementType& ElementOf(const LoadContext& context) {
  return *static_cast<const ElementType*>(context.kernel().data);
}

absl::StatusOr<Ref<HostBuffer>> BufferOf(const Tensor& tensor) {
  if (HostBuffer* buffer = tensor.host_buffer()) return Ref(*buffer);
  return absl::InvalidArgumentError("the tensor is not in host memory");
}

absl::StatusOr<MutableBytes> BytesOf(const Tensor& tensor,
                                     std::string_view element_type) {
  if (tensor.type().element().name != element_type) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the op is for %s, but the tensor has type %s",
                        element_type, tensor.type().ToString()));
  }
  BEFRT_ASSIGN_OR_RETURN(const Ref<HostBuffer> buffer, BufferOf(tensor));
  return buffer->bytes();
}

absl::Status CheckCount(const Tensor& tensor, size_t value_count) {
  if (value_count == tensor.type().element_count()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("cannot store %d values in a tensor of type %s",
                      value_count, tensor.type().ToString()));
}

absl::StatusOr<std::vector<std::byte>> ElementsAttribute(
    const LoadContext& context, std::string_view name) {
  if (auto numbers = context.FindAttribute(name)) {
    return EncodeElements(ElementOf(context), *numbers);
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("attribute '%s' is missing", name));
}

class Create {
 public:
  explicit Create(LoadContext& context)
      : type_(ArrayType::Create(
            ElementOf(context).name,
            context.Attribute<std::vector<int64_t>>("shape"))) {}
  absl::Status Prepare(LoadContext&) { return type_.status(); }
  absl::StatusOr<Ref<Tensor>> operator()(Runtime& runtime) const {
    BEFRT_ASSIGN_OR_RETURN(
        Ref<HostBuffer> buffer,
        HostBuffer::Allocate(runtime.allocator(), type_->byte_size()));
    return MakeRef<Tensor>(*type_, std::move(buffer));
  }

 private:
  absl::StatusOr<ArrayType> type_;
};

class Make {
 public:
  explicit Make(LoadContext& context) : element_(ElementOf(context)) {}
  absl::StatusOr<std::tuple<Ref<Tensor>, Chain>> operator()(
      Ref<HostBuffer> buffer, const Shape& shape) const {
    BEFRT_ASSIGN_OR_RETURN(ArrayType type,
                           ArrayType::Create(element_.name, shape.dims));
    if (buffer->size() != type.byte_size()) {
      return absl::InvalidArgumentError(
          absl::StrFormat("%s takes %d bytes, but the buffer has %d",
                          type.ToString(), type.byte_size(), buffer->size()));
    }
    if (reinterpret_cast<uintptr_t>(buffer->data()) % PartOf(element_).size !=
        0) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the buffer is not aligned for %s", element_.name));
    }
    return std::tuple(MakeRef<Tensor>(std::move(type), std::move(buffer)),
                      Chain());
  }

 private:
  const ElementType& element_;
};

class Fill {
 public:
  explicit Fill(LoadContext& context) : element_(ElementOf(context)) {}
  absl::Status Prepare(LoadContext& context) {
    BEFRT_ASSIGN_OR_RETURN(value_, ElementsAttribute(context, "value"));
    if (value_.size() == element_.size) return absl::OkStatus();
    return absl::InvalidArgumentError("attribute 'value' must be one value");
  }
  absl::Status operator()(Tensor& tensor) const {
    BEFRT_ASSIGN_OR_RETURN(const MutableBytes bytes,
                           BytesOf(tensor, element_.name));
    if (bytes.empty()) return absl::OkStatus();
    std::ranges::copy(value_, bytes.begin());
    // Each copy doubles what is filled.
    for (size_t filled = value_.size(); filled < bytes.size(); filled *= 2) {
      std::memcpy(&bytes[filled], bytes.data(),
                  std::min(filled, bytes.size() - filled));
    }
    return absl::OkStatus();
  }

 private:
  const ElementType& element_;
  std::vector<std::byte> value_;
};

class SetConstants {
 public:
  explicit SetConstants(LoadContext& context) : element_(ElementOf(context)) {}
  absl::Status Prepare(LoadContext& context) {
    BEFRT_ASSIGN_OR_RETURN(values_, ElementsAttribute(context, "values"));
    return absl::OkStatus();
  }
  absl::Status operator()(Tensor& tensor) const {
    BEFRT_ASSIGN_OR_RETURN(const MutableBytes bytes,
                           BytesOf(tensor, element_.name));
    BEFRT_RETURN_IF_ERROR(CheckCount(tensor, values_.size() / element_.size));
    std::ranges::copy(values_, bytes.begin());
    return absl::OkStatus();
  }

 private:
  const ElementType& element_;
  std::vector<std::byte> values_;
};

template <typename T>
absl::Status SetValues(Tensor& tensor, Chain, Variadic<T> values) {
  BEFRT_ASSIGN_OR_RETURN(const MutableBytes bytes,
                         BytesOf(tensor, kTypeNameOf<T>));
  BEFRT_RETURN_IF_ERROR(CheckCount(tensor, values.size()));
  for (size_t i = 0; i < values.size(); ++i) {
    const T value = values[i];
    std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
  }
  return absl::OkStatus();
}

class Equal {
 public:
  explicit Equal(LoadContext& context) : element_(ElementOf(context)) {}
  absl::StatusOr<std::tuple<bool, Chain>> operator()(const Tensor& a,
                                                     const Tensor& b) const {
    BEFRT_ASSIGN_OR_RETURN(const Bytes a_bytes, BytesOf(a, element_.name));
    BEFRT_ASSIGN_OR_RETURN(const Bytes b_bytes, BytesOf(b, element_.name));
    return std::tuple(
        a.type() == b.type() && ElementsEqual(element_, a_bytes, b_bytes),
        Chain());
  }

 private:
  const ElementType& element_;
};

Ref<Shape> GetShape(const Tensor& tensor) {
  return MakeRef<Shape>(tensor.type().shape());
}

absl::StatusOr<std::tuple<Ref<HostBuffer>, Chain>> GetBuffer(
    const Tensor& tensor) {
  BEFRT_ASSIGN_OR_RETURN(Ref<HostBuffer> buffer, BufferOf(tensor));
  return std::tuple(std::move(buffer), Chain());
}

absl::Status PrintTensor(const Tensor& tensor) {
  BEFRT_ASSIGN_OR_RETURN(const Ref<HostBuffer> buffer, BufferOf(tensor));
  PrintLine("DenseHostTensor %s",
            DescribeTensor(tensor.type(), buffer->bytes()));
  return absl::OkStatus();
}

absl::Status RegisterKernelsFor(const ElementType& element,
                                KernelRegistry& registry) {
  auto add = [&](const std::string& op, const std::string& rank,
                 Kernel kernel) {
    kernel.data = &element;
    const std::string name =
        "tfrt_dht." + op + "." + std::string(KernelSuffix(element)) + rank;
    return registry.Add({{name, kernel}});
  };
  for (int rank = 0; rank <= kMaxRankInName; ++rank) {
    BEFRT_RETURN_IF_ERROR(add("create_uninitialized_tensor",
                              "." + std::to_string(rank),
                              kStatefulKernel<Create>));
  }
  BEFRT_RETURN_IF_ERROR(
      add("fill_tensor_with_constant", "", kStatefulKernel<Fill>));
  BEFRT_RETURN_IF_ERROR(add("make_tensor", "", kStatefulKernel<Make>));
  BEFRT_RETURN_IF_ERROR(add("tensor_equal", "", kStatefulKernel<Equal>));
  return add("set_tensor_with_constant_values", "",
             kStatefulKernel<SetConstants>);
}

}  // namespace

absl::Status RegisterTensorKernels(KernelRegistry& registry) {
  BEFRT_RETURN_IF_ERROR(RegisterBufferKernels(registry));
  BEFRT_RETURN_IF_ERROR(RegisterShapeKernels(registry));
  for (const ElementType& element : ElementTypes()) {
    BEFRT_RETURN_IF_ERROR(RegisterKernelsFor(element, registry));
  }
  return registry.Add({
      {"tfrt_dht.set_tensor_with_values.bool", kKernel<SetValues<bool>>},
      {"tfrt_dht.set_tensor_with_values.i32", kKernel<SetValues<int32_t>>},
      {"tfrt_dht.set_tensor_with_values.i64", kKernel<SetValues<int64_t>>},
      {"tfrt_dht.set_tensor_with_values.ui32", kKernel<SetValues<uint32_t>>},
      {"tfrt_dht.set_tensor_with_values.ui64", kKernel<SetValues<uint64_t>>},
      {"tfrt_dht.set_tensor_with_values.f32", kKernel<SetValues<float>>},
      {"tfrt_dht.set_tensor_with_values.f64", kKernel<SetValues<double>>},
      {"tfrt_dht.get_buffer", kKernel<GetBuffer>},
      {"tfrt_dht.print_tensor", kKernel<PrintTensor>},
      {"tfrt_dht.get_tensor_shape", kKernel<GetShape>},
  });
}

}  // namespace befrt
