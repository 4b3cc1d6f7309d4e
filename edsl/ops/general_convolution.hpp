#pragma once

#include <optional>
#include <string>
#include <vector>

#include "edsl/ops/window.hpp"

namespace tenloom {

/// Where each tensor of a convolution has its axes. Each list goes on with the sliding axes, in one order for all.
struct ConvolutionLayout {
  std::vector<int> images;   ///< The batch, and the channel.
  std::vector<int> weights;  ///< The output channel, and the input channel within its group.
  std::vector<int> result;   ///< The batch, and the channel.
};

struct GeneralConvolution {
  ConvolutionLayout layout;
  std::vector<Slide> slides;  ///< One for each sliding axis.
  /// The input and output channels are cut into this many groups, and each output group sees only its input group.
  DimExpr groups = 1;
  std::optional<DType> type = {};  ///< To which both operands are cast. By default, their `product_type`.
};

/// The cross-correlation of `images` with `weights`, as the stage `name`, after the stage `pad` if it needs one.
///
/// The zeros of an input dilation are never made. Instead "NAME_weights" sorts the taps by the phase of the output that
/// they reach, "NAME_phases" is a convolution with a channel for each output channel and phase, and `name` interleaves
/// those. Zeros fill up the phases that have fewer taps than others. If such an axis has a stride too, the places that
/// it skips are still computed.
TenExpr general_convolution(const std::string& name, const TenExpr& images, const TenExpr& weights,
                            const GeneralConvolution& convolution);

}  // namespace tenloom
