#include "integration_tests/fake_gpu/libraries/cudnn_operations.h"

#include <algorithm>

namespace befrt::fake_gpu {
namespace {

constexpr auto kBadParam = CUDNN_STATUS_BAD_PARAM;

std::optional<Element> ElementOf(cudnnDataType_t type) {
  switch (type) {
    case CUDNN_DATA_HALF:
      return Element::kF16;
    case CUDNN_DATA_BFLOAT16:
      return Element::kBf16;
    case CUDNN_DATA_FLOAT:
      return Element::kF32;
    case CUDNN_DATA_DOUBLE:
      return Element::kF64;
    default:
      return std::nullopt;
  }
}

Tensor TensorOf(const Descriptor& operation, Descriptor::Attribute attribute) {
  return Tensor(operation.Follow(attribute, CUDNN_BACKEND_TENSOR_DESCRIPTOR));
}

// A fused convolution's pointwise operations, which it takes in their order.
class Chain {
 public:
  Chain(std::vector<PointwiseOperation> operations, Tensor start)
      : operations_(std::move(operations)), end_(std::move(start)) {}

  const Tensor& end() const { return end_; }
  bool empty() const { return operations_.empty(); }

  // Takes the operation that continues the chain, if it is of `mode`.
  std::optional<PointwiseOperation> Take(cudnnPointwiseMode_t mode) {
    const auto next = std::ranges::find_if(operations_, [&](const auto& op) {
      return op.x.id == end_.id && op.mode == mode;
    });
    if (next == operations_.end() || !end_.is_virtual) return std::nullopt;
    PointwiseOperation taken = *next;
    operations_.erase(next);
    end_ = taken.y;
    return taken;
  }

 private:
  std::vector<PointwiseOperation> operations_;
  Tensor end_;
};

bool IsChannelVector(const Tensor& bias, const Tensor& y) {
  std::vector<int64_t> sizes(y.sizes.size(), 1);
  sizes[1] = y.sizes[1];
  return bias.sizes == sizes;
}

}  // namespace

Tensor::Tensor(const Descriptor& descriptor)
    : id(descriptor.Get<int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID)),
      alignment(descriptor.Get<int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)),
      element(ElementOf(
          descriptor.Get<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE))),
      sizes(descriptor.GetAll<int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS)),
      strides(descriptor.GetAll<int64_t>(CUDNN_ATTR_TENSOR_STRIDES)),
      is_virtual(descriptor.Has(CUDNN_ATTR_TENSOR_IS_VIRTUAL) &&
                 descriptor.Get<char>(CUDNN_ATTR_TENSOR_IS_VIRTUAL) != 0) {}

void Tensor::Check() const {
  Require(sizes.size() == strides.size(), kBadParam,
          "there are %d dimensions but %d strides", sizes.size(),
          strides.size());
  Require(std::ranges::min(sizes) > 0 && std::ranges::min(strides) > 0,
          kBadParam, "dimensions and strides must be positive");
  Require(
      alignment > 0 && (!element || alignment % ElementBytes(*element) == 0),
      kBadParam, "the alignment %d is not a multiple of the element size",
      alignment);
}

StridedArray Tensor::At(uint64_t address) const {
  StridedArray array = {address, *element, {}};
  for (size_t i = 0; i < sizes.size(); ++i)
    array.axes.push_back({sizes[i], strides[i]});
  return array;
}

Window::Window(const Descriptor& descriptor)
    : compute_type(
          descriptor.Get<cudnnDataType_t>(CUDNN_ATTR_CONVOLUTION_COMP_TYPE)),
      flips(descriptor.Get<cudnnConvolutionMode_t>(
                CUDNN_ATTR_CONVOLUTION_CONV_MODE) == CUDNN_CONVOLUTION) {
  const auto rank =
      descriptor.Get<int64_t>(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS);
  const auto read = [&](Descriptor::Attribute attribute, const char* name,
                        int64_t minimum) {
    std::vector<int64_t> values = descriptor.GetAll<int64_t>(attribute);
    Require(values.size() == rank && std::ranges::min(values) >= minimum,
            kBadParam, "there must be %d %s, each at least %d", rank, name,
            minimum);
    return values;
  };
  const auto strides =
      read(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, "strides", 1);
  const auto dilations = read(CUDNN_ATTR_CONVOLUTION_DILATIONS, "dilations", 1);
  const auto before =
      read(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, "pre-paddings", 0);
  const auto after =
      read(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, "post-paddings", 0);
  Require(rank <= 3, CUDNN_STATUS_NOT_SUPPORTED,
          "a convolution has at most 3 spatial dimensions");
  for (int64_t i = 0; i < rank; ++i)
    axes.push_back({strides[i], dilations[i], before[i], after[i]});
}

struct ConvolutionOperation::Names {
  Descriptor::Type type;
  Convolution::Result result;
  Descriptor::Attribute x, w, y, window, alpha, beta;
};

const ConvolutionOperation::Names* ConvolutionOperation::NamesOf(
    Descriptor::Type type) {
#define BEFRT_NAMES(type, result, prefix, x, w, y)             \
  {                                                            \
    CUDNN_BACKEND_OPERATION_CONVOLUTION_##type##_DESCRIPTOR,   \
        Convolution::Result::result,                           \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##x,       \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##w,       \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##y,       \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_CONV_DESC, \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_ALPHA,     \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_BETA       \
  }
  static constexpr Names kNames[] = {
      BEFRT_NAMES(FORWARD, kY, FORWARD, X, W, Y),
      BEFRT_NAMES(BACKWARD_DATA, kX, BWD_DATA, DX, W, DY),
      BEFRT_NAMES(BACKWARD_FILTER, kW, BWD_FILTER, X, DW, DY)};
#undef BEFRT_NAMES
  const Names* found = std::ranges::find(kNames, type, &Names::type);
  return found == std::end(kNames) ? nullptr : found;
}

ConvolutionOperation::ConvolutionOperation(const Descriptor& descriptor,
                                           const Names& names)
    : result(names.result),
      x(TensorOf(descriptor, names.x)),
      w(TensorOf(descriptor, names.w)),
      y(TensorOf(descriptor, names.y)),
      window(descriptor.Follow(names.window,
                               CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)),
      alpha(descriptor.GetReal(names.alpha, 1)),
      beta(descriptor.GetReal(names.beta, 0)) {
  ConvolutionShape{x.sizes, w.sizes, y.sizes, window.axes}.Check();
  Require(!w.element || w.At(0).IsPacked(), kBadParam, "w must have no gaps");
}

PointwiseOperation::PointwiseOperation(const Descriptor& descriptor)
    : mode(descriptor
               .Follow(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR,
                       CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
               .Get<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE)),
      x(TensorOf(descriptor, CUDNN_ATTR_OPERATION_POINTWISE_XDESC)),
      y(TensorOf(descriptor, CUDNN_ATTR_OPERATION_POINTWISE_YDESC)),
      x_scale(descriptor.GetReal(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, 1)),
      b_scale(descriptor.GetReal(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, 1)) {
  Require(x.sizes == y.sizes, kBadParam, "x and y differ in their dimensions");
  if (mode != CUDNN_POINTWISE_ADD) return;
  b = TensorOf(descriptor, CUDNN_ATTR_OPERATION_POINTWISE_BDESC);
  const auto broadcasts = [](int64_t from, int64_t to) {
    return from == to || from == 1;
  };
  Require(std::ranges::equal(b->sizes, y.sizes, broadcasts), kBadParam,
          "b cannot be broadcast to y");
}

Graph Graph::Of(const Descriptor& descriptor) {
  std::vector<ConvolutionOperation> convolutions;
  std::vector<PointwiseOperation> others;
  for (cudnnBackendDescriptor_t handle :
       descriptor.GetAll<cudnnBackendDescriptor_t>(
           CUDNN_ATTR_OPERATIONGRAPH_OPS)) {
    const Descriptor::Type type = Descriptors().Get(handle).type();
    if (ConvolutionOperation::NamesOf(type) != nullptr) {
      convolutions.emplace_back(GetFinal(handle, type));
    } else {
      others.emplace_back(
          GetFinal(handle, CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR));
    }
  }
  constexpr auto kPattern = CUDNN_STATUS_NOT_SUPPORTED_GRAPH_PATTERN;
  Require(convolutions.size() == 1, kPattern,
          "the fake GPU runs only graphs with one convolution");
  Graph graph = {convolutions[0], convolutions[0].y};
  if (others.empty()) return graph;

  Chain chain(std::move(others), graph.convolution.y);
  graph.add_bias = chain.Take(CUDNN_POINTWISE_ADD);
  if (auto second = chain.Take(CUDNN_POINTWISE_ADD))
    graph.add_side_input = std::exchange(graph.add_bias, second);
  graph.relu = chain.Take(CUDNN_POINTWISE_RELU_FWD);
  graph.y = chain.end();
  Require(chain.empty() &&
              graph.convolution.result == Convolution::Result::kY &&
              graph.add_bias && IsChannelVector(*graph.add_bias->b, graph.y) &&
              (!graph.add_side_input ||
               graph.add_side_input->b->sizes == graph.y.sizes),
          kPattern,
          "a fusion is a forward convolution, perhaps a side input, a bias for "
          "each channel and perhaps ReLU, joined by virtual tensors");
  return graph;
}

std::vector<Tensor> Graph::Operands() const {
  std::vector<Tensor> operands = {convolution.x, convolution.w, y};
  if (add_side_input) operands.push_back(*add_side_input->b);
  if (add_bias) operands.push_back(*add_bias->b);
  return operands;
}

}  // namespace befrt::fake_gpu
