// Describes a convolution to cuDNN, as a graph of operations.
#pragma once

#include <cudnn_graph.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/cuda/cudnn_api.h"

namespace befrt::cuda {

// It has input channels / filter channels groups.
struct Convolution {
  // In the order batch, channel, spatial; for the filter, output channel, input
  // channel, spatial. Only the strides, in elements, say how it is stored.
  struct Tensor {
    std::vector<int64_t> dims, strides;
  };

  // The tensor that is computed from the other two. For the input and the
  // filter, it and the output stand for their gradients.
  enum class Result { kInput, kFilter, kOutput };

  // Makes the output `scale * convolution + side_scale * side input + bias`.
  // The side input is laid out like the output.
  struct Epilogue {
    cudnnDataType_t bias_type;
    Tensor bias;
    double scale = 1, side_scale = 0;
    bool relu = false;
  };

  // What the library does not check: the ranks, and the shape of the bias.
  absl::Status CheckShapes() const;

  cudnnDataType_t type;
  bool allow_tf32;
  Tensor input, filter, output;
  std::vector<int64_t> strides, dilations, padding_low, padding_high;
  // In bytes, of all addresses.
  int64_t alignment = 0;
  cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  Result result = Result::kOutput;
  // If it is not `type`.
  std::optional<cudnnDataType_t> output_type = std::nullopt;
  std::optional<Epilogue> epilogue = std::nullopt;
};

// How the graph names the input, the filter and the output, then an epilogue's
// side input and bias.
inline constexpr std::array<int64_t, 5> kConvolutionTensorIds = {'x', 'w', 'y',
                                                                 'z', 'b'};

// `handle` may be null.
absl::StatusOr<Descriptor> BuildGraph(const Convolution& convolution,
                                      cudnnHandle_t handle);

}  // namespace befrt::cuda
