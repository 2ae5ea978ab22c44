#include "integration_tests/fake_gpu/libraries/convolution.h"

#include <cudnn_graph.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "integration_tests/fake_gpu/device/failure.h"
#include "integration_tests/fake_gpu/device/small_float.h"
#include "integration_tests/fake_gpu/libraries/matrix_product.h"

namespace befrt::fake_gpu {
namespace {

// One image or all the filters, with the channels split into groups.
StridedArray Regroup(const StridedArray& array,
                     std::initializer_list<Axis> before_space,
                     std::initializer_list<Axis> after_space) {
  std::vector<Axis> axes = before_space;
  axes.insert(axes.end(), array.axes.begin() + 2, array.axes.end());
  axes.insert(axes.end(), after_space);
  return {array.address, array.element, std::move(axes)};
}

// The axes are group, space, and channel within the group.
StridedArray Image(const StridedArray& images, int64_t index, int64_t groups) {
  const Axis channels = {images.axes[1].size / groups, images.axes[1].stride};
  StridedArray image =
      Regroup(images, {{groups, channels.size * channels.stride}}, {channels});
  image.address += index * images.axes[0].stride * ElementBytes(images.element);
  return image;
}

int64_t SpatialVolume(const StridedArray& array) {
  return array.ElementCount() / array.axes[0].size / array.axes[1].size;
}

// The input pixel under one tap of the window at one output pixel, or -1.
int64_t InputPixel(const Convolution& convolution, int64_t pixel, int64_t tap) {
  int64_t input = 0;
  int64_t input_stride = 1;
  for (int axis = convolution.window.size() - 1; axis >= 0; --axis) {
    const WindowAxis& window = convolution.window[axis];
    const int64_t inputs = convolution.x.axes[2 + axis].size;
    const int64_t taps = convolution.w.axes[2 + axis].size;
    const int64_t outputs = convolution.y.axes[2 + axis].size;
    const int64_t at = pixel % outputs * window.stride +
                       tap % taps * window.dilation - window.padding_before;
    if (at < 0 || at >= inputs) return -1;
    input += at * input_stride;
    input_stride *= inputs;
    pixel /= outputs;
    tap /= taps;
  }
  return input;
}

// What to store in `target`, given the sums for it.
template <typename T>
std::vector<T> Blend(const Convolution& convolution, std::vector<T> sums,
                     const StridedArray& target, WorkMemory& memory) {
  for (T& value : sums) value *= static_cast<T>(convolution.alpha);
  if (convolution.beta != 0) {
    const std::vector<T> old = target.Load<T>(memory);
    for (size_t i = 0; i < old.size(); ++i)
      sums[i] += static_cast<T>(convolution.beta) * old[i];
  }
  return sums;
}

template <typename T>
void Apply(const Convolution::Step& step, int64_t index, int64_t groups,
           std::vector<T>& image, WorkMemory& memory) {
  for (T& value : image) value *= static_cast<T>(step.scale);
  if (!step.addend) {
    for (T& value : image) value = std::fmax(value, T{0});
  } else if (step.addend_scale != 0) {
    const std::vector<T> addend =
        Image(*step.addend, index, groups).Load<T>(memory);
    for (size_t i = 0; i < image.size(); ++i)
      image[i] += static_cast<T>(step.addend_scale) * addend[i];
  }
}

// Lays out each image's windows as the rows of a matrix, and multiplies.
template <typename T>
void RunForward(const Convolution& convolution, WorkMemory& memory) {
  const StridedArray& w = convolution.w;
  const int64_t channels = w.axes[1].size;
  const int64_t groups = convolution.x.axes[1].size / channels;
  const Axis filters = {w.axes[0].size / groups, w.axes[0].stride};
  const int64_t inputs = SpatialVolume(convolution.x);
  const int64_t taps = SpatialVolume(w);
  const int64_t pixels = SpatialVolume(convolution.y);
  const std::vector<T> weights =
      Regroup(w, {{groups, filters.size * filters.stride}},
              {w.axes[1], filters})
          .Load<T>(memory);

  for (int64_t index = 0; index < convolution.x.axes[0].size; ++index) {
    const std::vector<T> image =
        Image(convolution.x, index, groups).Load<T>(memory);
    std::vector<T> windows(groups * pixels * taps * channels);
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        const int64_t input =
            InputPixel(convolution, pixel,
                       convolution.flips_window ? taps - 1 - tap : tap);
        for (int64_t group = 0; group < groups && input >= 0; ++group) {
          std::copy_n(
              &image[(group * inputs + input) * channels], channels,
              &windows[((group * pixels + pixel) * taps + tap) * channels]);
        }
      }
    }
    const StridedArray y = Image(convolution.y, index, groups);
    std::vector<T> result =
        Blend(convolution,
              Multiply({groups, pixels, filters.size, taps * channels},
                       std::move(windows), weights, convolution.use_tf32),
              y, memory);
    for (const Convolution::Step& step : convolution.epilogue)
      Apply(step, index, groups, result, memory);
    y.Store(memory, result);
  }
}

// Each product of the forward convolution adds one term to a gradient.
template <typename T>
void RunBackward(const Convolution& convolution, WorkMemory& memory) {
  const auto& [x, w, y] = std::tie(convolution.x, convolution.w, convolution.y);
  const auto load = [&](const StridedArray& array) {
    std::vector<T> values = array.Load<T>(memory);
    if (convolution.use_tf32 && array.element == Element::kF32)
      std::ranges::transform(values, values.begin(), RoundToTf32);
    return values;
  };
  const bool of_x = convolution.result == Convolution::Result::kX;
  const StridedArray& target = of_x ? x : w;
  const std::vector<T> dy = load(y), other = load(of_x ? w : x);
  std::vector<T> sums(target.ElementCount());

  const int64_t channels = w.axes[1].size, filters = w.axes[0].size;
  const int64_t filters_in_group = filters / (x.axes[1].size / channels);
  const int64_t taps = SpatialVolume(w), pixels = SpatialVolume(y);
  for (int64_t at_y = 0; at_y < std::ssize(dy); ++at_y) {
    const int64_t image = at_y / pixels / filters;
    const int64_t filter = at_y / pixels % filters;
    const int64_t first_plane =
        image * x.axes[1].size + filter / filters_in_group * channels;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t input =
          InputPixel(convolution, at_y % pixels,
                     convolution.flips_window ? taps - 1 - tap : tap);
      for (int64_t channel = 0; channel < channels && input >= 0; ++channel) {
        const int64_t at_x = (first_plane + channel) * SpatialVolume(x) + input;
        const int64_t at_w = (filter * channels + channel) * taps + tap;
        sums[of_x ? at_x : at_w] += dy[at_y] * other[of_x ? at_w : at_x];
      }
    }
  }
  target.Store(memory, Blend(convolution, std::move(sums), target, memory));
}

template <typename T>
void RunIn(const Convolution& convolution, WorkMemory& memory) {
  convolution.result == Convolution::Result::kY
      ? RunForward<T>(convolution, memory)
      : RunBackward<T>(convolution, memory);
}

}  // namespace

void ConvolutionShape::Check() const {
  constexpr auto kMismatch = CUDNN_STATUS_BAD_PARAM;
  const size_t rank = window.size() + 2;
  Require(x.size() == rank && w.size() == rank && y.size() == rank, kMismatch,
          "x, w and y must have %d dimensions", rank);
  Require(x[0] == y[0], kMismatch, "x has %d images, but y has %d", x[0], y[0]);
  Require(w[0] == y[1], kMismatch, "w has %d filters, but y has %d channels",
          w[0], y[1]);
  Require(x[1] % w[1] == 0 && w[0] % (x[1] / w[1]) == 0, kMismatch,
          "%d channels of x, %d of w and %d filters make no whole groups", x[1],
          w[1], w[0]);
  for (size_t axis = 2; axis < rank; ++axis) {
    const auto [stride, dilation, before, after] = window[axis - 2];
    const int64_t slack =
        x[axis] + before + after - ((w[axis] - 1) * dilation + 1);
    Require(slack >= 0, kMismatch,
            "in dimension %d the window is larger than the padded x", axis);
    Require(y[axis] == slack / stride + 1, kMismatch,
            "dimension %d of y must be %d, not %d", axis, slack / stride + 1,
            y[axis]);
  }
}

void Convolution::CheckOverlaps() const {
  const StridedArray& target =
      result == Result::kY ? y : (result == Result::kX ? x : w);
  bool overlaps = target.OverlapsItself();
  for (const StridedArray* operand : {&x, &w, &y})
    overlaps |= operand != &target && target.Overlaps(*operand);
  for (const Step& step : epilogue)
    overlaps |= step.addend && *step.addend != y && y.Overlaps(*step.addend);
  Require(!overlaps, CUDNN_STATUS_BAD_PARAM,
          "the result overlaps itself or an operand");
}

void Convolution::Run(WorkMemory& memory) const {
  if (x.element == Element::kF64) {
    RunIn<double>(*this, memory);
  } else {
    RunIn<float>(*this, memory);
  }
}

}  // namespace befrt::fake_gpu
