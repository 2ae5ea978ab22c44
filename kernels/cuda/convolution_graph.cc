#include "kernels/cuda/convolution_graph.h"

#include <utility>

#include "bef/status_macros.h"

namespace befrt::cuda {
namespace {

// cuDNN has names of its own for the parts of each direction's operation.
struct OperationNames {
  cudnnBackendDescriptorType_t type;
  cudnnBackendAttributeName_t input, filter, output, window, alpha, beta;
};

#define BEFRT_NAMES(type, prefix, x, w, y)                  \
  {CUDNN_BACKEND_OPERATION_CONVOLUTION_##type##_DESCRIPTOR, \
   CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##x,         \
   CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##w,         \
   CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##y,         \
   CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_CONV_DESC,   \
   CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_ALPHA,       \
   CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_BETA}
// By Convolution::Result.
constexpr OperationNames kOperationNames[] = {
    BEFRT_NAMES(BACKWARD_DATA, BWD_DATA, DX, W, DY),
    BEFRT_NAMES(BACKWARD_FILTER, BWD_FILTER, X, DW, DY),
    BEFRT_NAMES(FORWARD, FORWARD, X, W, Y),
};
#undef BEFRT_NAMES

// A factor, which the library wants in the type that it computes in.
class Factor {
 public:
  Factor(cudnnDataType_t compute_type, double value)
      : is_double_(compute_type == CUDNN_DATA_DOUBLE),
        wide_(value),
        narrow_(static_cast<float>(value)) {}

  Descriptor::Attribute As(cudnnBackendAttributeName_t name) const {
    if (is_double_) return {name, CUDNN_TYPE_DOUBLE, 1, &wide_};
    return {name, CUDNN_TYPE_FLOAT, 1, &narrow_};
  }

 private:
  bool is_double_;
  double wide_;
  float narrow_;
};

class GraphBuilder {
 public:
  explicit GraphBuilder(const Convolution& convolution)
      : convolution_(convolution),
        output_type_(convolution.output_type.value_or(convolution.type)),
        compute_type_(convolution.type == CUDNN_DATA_DOUBLE
                          ? CUDNN_DATA_DOUBLE
                          : CUDNN_DATA_FLOAT) {}

  absl::StatusOr<Descriptor> Build(cudnnHandle_t handle) {
    BEFRT_ASSIGN_OR_RETURN(const Descriptor output,
                           Tensor(kOutput, output_type_, convolution_.output));
    BEFRT_RETURN_IF_ERROR(
        convolution_.epilogue
            ? ConvolveAndFinish(*convolution_.epilogue, output)
            : Convolve(output));
    return Descriptor::Build(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
                             {{CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handle},
                              {CUDNN_ATTR_OPERATIONGRAPH_OPS, operations_}});
  }

 private:
  static constexpr int64_t kInput = kConvolutionTensorIds[0];
  static constexpr int64_t kFilter = kConvolutionTensorIds[1];
  static constexpr int64_t kOutput = kConvolutionTensorIds[2];
  static constexpr int64_t kSideInput = kConvolutionTensorIds[3];
  static constexpr int64_t kBias = kConvolutionTensorIds[4];

  absl::StatusOr<Descriptor> Tensor(int64_t id, cudnnDataType_t type,
                                    const Convolution::Tensor& tensor,
                                    bool is_virtual = false) const {
    return Descriptor::Build(
        CUDNN_BACKEND_TENSOR_DESCRIPTOR,
        {{CUDNN_ATTR_TENSOR_DATA_TYPE, type},
         {CUDNN_ATTR_TENSOR_DIMENSIONS, tensor.dims},
         {CUDNN_ATTR_TENSOR_STRIDES, tensor.strides},
         {CUDNN_ATTR_TENSOR_UNIQUE_ID, id},
         {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, convolution_.alignment},
         {CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, 1, &is_virtual}});
  }

  // A value between two operations, which never reaches memory.
  absl::StatusOr<Descriptor> Intermediate() {
    return Tensor(++intermediate_count_, compute_type_, convolution_.output,
                  /*is_virtual=*/true);
  }

  absl::Status Convolve(const Descriptor& output) {
    const Convolution& c = convolution_;
    BEFRT_ASSIGN_OR_RETURN(const Descriptor input,
                           Tensor(kInput, c.type, c.input));
    BEFRT_ASSIGN_OR_RETURN(const Descriptor filter,
                           Tensor(kFilter, c.type, c.filter));
    BEFRT_ASSIGN_OR_RETURN(
        const Descriptor window,
        Descriptor::Build(
            CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
            {{CUDNN_ATTR_CONVOLUTION_COMP_TYPE, compute_type_},
             {CUDNN_ATTR_CONVOLUTION_CONV_MODE, c.mode},
             {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, std::ssize(c.strides)},
             {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, c.strides},
             {CUDNN_ATTR_CONVOLUTION_DILATIONS, c.dilations},
             {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, c.padding_low},
             {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, c.padding_high}}));
    const OperationNames& names = kOperationNames[static_cast<int>(c.result)];
    BEFRT_ASSIGN_OR_RETURN(
        operations_.emplace_back(),
        Descriptor::Build(names.type,
                          {{names.input, input},
                           {names.filter, filter},
                           {names.output, output},
                           {names.window, window},
                           Factor(compute_type_, 1).As(names.alpha),
                           Factor(compute_type_, 0).As(names.beta)}));
    return absl::OkStatus();
  }

  // y = mode(x_scale * x, b_scale * b), where a unary mode has no `b`.
  absl::Status Pointwise(cudnnPointwiseMode_t mode, const Descriptor& x,
                         const Descriptor& b, const Descriptor& y,
                         double x_scale = 1, double b_scale = 1) {
    BEFRT_ASSIGN_OR_RETURN(
        const Descriptor function,
        Descriptor::Build(CUDNN_BACKEND_POINTWISE_DESCRIPTOR,
                          {{CUDNN_ATTR_POINTWISE_MODE, mode},
                           {CUDNN_ATTR_POINTWISE_MATH_PREC, compute_type_}}));
    BEFRT_ASSIGN_OR_RETURN(
        operations_.emplace_back(),
        Descriptor::Build(
            CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
            {{CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, function},
             {CUDNN_ATTR_OPERATION_POINTWISE_XDESC, x},
             {CUDNN_ATTR_OPERATION_POINTWISE_BDESC, b},
             {CUDNN_ATTR_OPERATION_POINTWISE_YDESC, y},
             Factor(compute_type_, x_scale)
                 .As(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1),
             Factor(compute_type_, b_scale)
                 .As(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2)}));
    return absl::OkStatus();
  }

  // Only this order of operations has precompiled engines.
  absl::Status ConvolveAndFinish(const Convolution::Epilogue& epilogue,
                                 const Descriptor& output) {
    BEFRT_ASSIGN_OR_RETURN(const Descriptor convolved, Intermediate());
    BEFRT_RETURN_IF_ERROR(Convolve(convolved));

    BEFRT_ASSIGN_OR_RETURN(
        const Descriptor side_input,
        Tensor(kSideInput, output_type_, convolution_.output));
    BEFRT_ASSIGN_OR_RETURN(const Descriptor sum, Intermediate());
    BEFRT_RETURN_IF_ERROR(Pointwise(CUDNN_POINTWISE_ADD, convolved, side_input,
                                    sum, epilogue.scale, epilogue.side_scale));

    BEFRT_ASSIGN_OR_RETURN(const Descriptor bias,
                           Tensor(kBias, epilogue.bias_type, epilogue.bias));
    if (!epilogue.relu)
      return Pointwise(CUDNN_POINTWISE_ADD, sum, bias, output);
    BEFRT_ASSIGN_OR_RETURN(const Descriptor biased, Intermediate());
    BEFRT_RETURN_IF_ERROR(Pointwise(CUDNN_POINTWISE_ADD, sum, bias, biased));
    return Pointwise(CUDNN_POINTWISE_RELU_FWD, biased, {}, output);
  }

  const Convolution& convolution_;
  const cudnnDataType_t output_type_;
  const cudnnDataType_t compute_type_;
  int64_t intermediate_count_ = 0;
  std::vector<Descriptor> operations_;
};

// The library lets a bias along another axis through.
bool HasOneValuePerChannel(const Convolution::Tensor& bias,
                           const Convolution::Tensor& output) {
  std::vector<int64_t> dims(output.dims.size(), 1);
  dims[1] = output.dims[1];
  return bias.dims == dims;
}

}  // namespace

absl::Status Convolution::CheckShapes() const {
  const size_t spatial = strides.size();
  const auto fits = [&](const Tensor& tensor) {
    return tensor.dims.size() == spatial + 2 &&
           tensor.strides.size() == spatial + 2;
  };
  if (!fits(input) || !fits(filter) || !fits(output) ||
      (epilogue && !fits(epilogue->bias)) || dilations.size() != spatial ||
      padding_low.size() != spatial || padding_high.size() != spatial) {
    return absl::InvalidArgumentError(
        "the convolution's tensors and window differ in their spatial rank");
  }
  if (epilogue && !HasOneValuePerChannel(epilogue->bias, output)) {
    return absl::InvalidArgumentError(
        "the bias must have the dimensions [1, output channels, 1, ...]");
  }
  return absl::OkStatus();
}

absl::StatusOr<Descriptor> BuildGraph(const Convolution& convolution,
                                      cudnnHandle_t handle) {
  BEFRT_RETURN_IF_ERROR(convolution.CheckShapes());
  return GraphBuilder(convolution).Build(handle);
}

}  // namespace befrt::cuda
