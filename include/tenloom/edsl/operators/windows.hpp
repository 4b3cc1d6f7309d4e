#pragma once

// Operators that slide a window: convolutions and pools.
//
// One with padding first makes the stage `pad`. The axes of its own stage are `n` for the batch, `o` for the output
// channel (`c` in a pool), and the last of `z`, `y` and `x`. It reduces over the last of `q`, `r` and `s`, and a
// convolution also over the channel `c` of a group.

#include <cstdint>

#include <tenloom/edsl/operators/options.hpp>
#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// Of a convolution.
struct ConvOptions {
  PerAxis stride = 1;
  PerAxis padding = 0;   ///< How many zeros to add at both ends of an axis.
  PerAxis dilation = 1;  ///< The distance between the elements that a window takes.
  /// The input and output channels are cut into this many groups, and each output group sees only its input group.
  std::int64_t groups = 1;
};

/// The cross-correlation of images `[batch, in, ...]` with weights `[out, in / groups, ...]`, giving
/// `[batch, out, ...]`. The types are as for `matmul`.
TenExpr conv1d(const TenExpr& images, const TenExpr& weights, const ConvOptions& options = {});
TenExpr conv2d_nchw(const TenExpr& images, const TenExpr& weights, const ConvOptions& options = {});
TenExpr conv3d(const TenExpr& images, const TenExpr& weights, const ConvOptions& options = {});

/// The same for images and results in other orders. The weights are `[rows, columns, in / groups, out]`.
TenExpr conv2d_nhwc(const TenExpr& images, const TenExpr& weights, const ConvOptions& options = {});
TenExpr conv2d_hwcn(const TenExpr& images, const TenExpr& weights, const ConvOptions& options = {});

/// As ConvOptions.
struct DepthwiseOptions {
  PerAxis stride = 1;
  PerAxis padding = 0;
  PerAxis dilation = 1;
};

/// `conv2d_nchw` and `conv2d_nhwc` with a group for each input channel, whose number may be symbolic.
TenExpr depthwise_conv2d_nchw(const TenExpr& images, const TenExpr& weights, const DepthwiseOptions& options = {});
TenExpr depthwise_conv2d_nhwc(const TenExpr& images, const TenExpr& weights, const DepthwiseOptions& options = {});

/// Those of the convolution that is transposed.
struct ConvTransposeOptions {
  PerAxis stride = 1;
  PerAxis padding = 0;  ///< How many elements to take off both ends of the result.
  PerAxis dilation = 1;
  std::int64_t groups = 1;
  PerAxis output_padding = 0;  ///< How many to put back at the far end. Less than the stride or the dilation.
};

/// The transpose of the convolution with these options. Images are `[batch, in, ...]`, and weights
/// `[in, out / groups, ...]`.
TenExpr conv_transpose1d(const TenExpr& images, const TenExpr& weights, const ConvTransposeOptions& options = {});
TenExpr conv_transpose2d(const TenExpr& images, const TenExpr& weights, const ConvTransposeOptions& options = {});
TenExpr conv_transpose3d(const TenExpr& images, const TenExpr& weights, const ConvTransposeOptions& options = {});

/// Of `max_pool2d` and its kin. The window must be given.
struct MaxPoolOptions {
  PerAxis window = {};
  PerAxis stride = {};  ///< By default, the window.
  PerAxis padding = 0;  ///< At both ends of an axis. At most half of the window.
  PerAxis dilation = 1;
  bool ceil_mode = false;  ///< Whether a last window may overhang, provided that it starts inside the image.
};

/// The greatest element of each window of images `[batch, channels, ...]` or `[channels, ...]`.
TenExpr max_pool1d(const TenExpr& images, const MaxPoolOptions& options);
TenExpr max_pool2d(const TenExpr& images, const MaxPoolOptions& options);
TenExpr max_pool3d(const TenExpr& images, const MaxPoolOptions& options);

/// As MaxPoolOptions.
struct AvgPoolOptions {
  PerAxis window = {};
  PerAxis stride = {};
  PerAxis padding = 0;
  bool ceil_mode = false;
  bool count_include_pad = true;  ///< Whether the zeros of the padding count as elements.
};

/// The mean of each window of floats.
TenExpr avg_pool1d(const TenExpr& images, const AvgPoolOptions& options);
TenExpr avg_pool2d(const TenExpr& images, const AvgPoolOptions& options);
TenExpr avg_pool3d(const TenExpr& images, const AvgPoolOptions& options);

}  // namespace tenloom
