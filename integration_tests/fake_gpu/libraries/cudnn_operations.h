// What cuDNN's descriptors of tensors, operations and graphs mean. Reading one
// rejects what finalizing it would. All of it runs inside a Call().

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "integration_tests/fake_gpu/libraries/convolution.h"
#include "integration_tests/fake_gpu/libraries/cudnn_descriptor.h"

namespace befrt::fake_gpu {

struct Tensor {
  explicit Tensor(const Descriptor& descriptor);

  void Check() const;
  StridedArray At(uint64_t address) const;

  int64_t id;
  int64_t alignment;
  std::optional<Element> element;  // None if the fake cannot compute with it.
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  bool is_virtual;
};

struct Window {
  explicit Window(const Descriptor& descriptor);

  cudnnDataType_t compute_type;
  bool flips;
  std::vector<WindowAxis> axes;
};

struct ConvolutionOperation {
  struct Names;

  // Null for a type of descriptor that is no convolution.
  static const Names* NamesOf(Descriptor::Type type);

  explicit ConvolutionOperation(const Descriptor& descriptor)
      : ConvolutionOperation(descriptor, *NamesOf(descriptor.type())) {}
  ConvolutionOperation(const Descriptor& descriptor, const Names& names);

  Convolution::Result result;
  Tensor x, w, y;
  Window window;
  double alpha, beta;
};

// y = mode(x_scale * x, b_scale * b)
struct PointwiseOperation {
  explicit PointwiseOperation(const Descriptor& descriptor);

  cudnnPointwiseMode_t mode;
  Tensor x, y;
  std::optional<Tensor> b;
  double x_scale, b_scale;
};

// The graphs that the real library has precompiled engines for.
struct Graph {
  static Graph Of(const Descriptor& descriptor);

  // The tensors that an execution binds.
  std::vector<Tensor> Operands() const;

  ConvolutionOperation convolution;
  Tensor y;  // Of the last operation.
  std::optional<PointwiseOperation> add_side_input, add_bias, relu;
};

}  // namespace befrt::fake_gpu
