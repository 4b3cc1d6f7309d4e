#pragma once

#include <cstdint>
#include <vector>

#include "bench/row.hpp"

namespace tenloom::bench {

/// A padded convolution of square `f32` images, then a bias and ReLU. Weights and bias are constants, and images are
/// NCHW, in and out.
struct Convolution {
  std::int64_t in_channels;
  std::int64_t out_channels;
  std::int64_t size;
  std::int64_t window;
  std::int64_t stride = 1;
  std::int64_t groups = 1;
  std::int64_t batch = 1;

  std::int64_t padding() const { return window / 2; }
  std::int64_t output_size() const { return (size + 2 * padding() - window) / stride + 1; }
  std::vector<std::int64_t> input_shape() const { return {batch, in_channels, size, size}; }
  std::vector<std::int64_t> weights_shape() const { return {out_channels, in_channels / groups, window, window}; }
  std::vector<std::int64_t> output_shape() const { return {batch, out_channels, output_size(), output_size()}; }
  /// The number of products in one output element.
  std::int64_t depth() const { return in_channels / groups * window * window; }
};

/// Throws unless the groups divide both channel counts.
Row convolution_row(const Convolution& layer);

}  // namespace tenloom::bench
