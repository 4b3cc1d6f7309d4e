// The public convolutions, each of which is a case of the general one.

#include <fmt/format.h>

#include <tenloom/edsl/operators/windows.hpp>

#include "edsl/ops/contraction.hpp"
#include "edsl/ops/general_convolution.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom {
namespace {

/// An order of axes, and how to describe it.
struct Form {
  ConvolutionLayout layout;
  std::string help;

  int rank() const { return static_cast<int>(layout.images.size()) - 2; }
};

Form channels_first(int rank, std::string_view channels = "out, in / groups") {
  const std::vector<int> order = axes_from(0, rank + 2);
  const char* places = rank == 1 ? "columns" : rank == 2 ? "rows, columns" : "planes, rows, columns";
  return {{order, order, order}, fmt::format("images are [batch, in, {0}], and weights [{1}, {0}]", places, channels)};
}

Form channels_later(const std::vector<int>& order, std::string_view images) {
  return {{order, {3, 2, 0, 1}, order},
          fmt::format("images are [{}], and weights [rows, columns, in / groups, out]", images)};
}

Form nhwc() { return channels_later({0, 3, 1, 2}, "batch, rows, columns, in"); }

void check_arguments(const OperatorCall& call, const Form& form, const ConvOptions& options) {
  const int rank = form.rank();
  if (call.operands[0].rank() != rank + 2 || call.operands[1].rank() != rank + 2)
    call.refuse(fmt::format("both must have rank {}", rank + 2), form.help);
  call.check_range("stride", options.stride, 1, rank);
  call.check_range("padding", options.padding, 0, rank);
  call.check_range("dilation", options.dilation, 1, rank);
  call.check_range("groups", options.groups, 1);
}

enum class Groups : std::uint8_t { as_given, one_for_each_channel };

TenExpr convolve(const OperatorCall& call, const Form& form, const ConvOptions& options,
                 Groups groups = Groups::as_given) {
  check_arguments(call, form, options);
  const ShapeExpr images = pick(call.operands[0].shape(), form.layout.images);
  const ShapeExpr weights = pick(call.operands[1].shape(), form.layout.weights);
  GeneralConvolution convolution{form.layout, {}, groups == Groups::as_given ? options.groups : images[1]};
  for (int axis = 0; axis < form.rank(); ++axis) {
    const Slide slide{options.stride[axis], options.padding[axis], options.padding[axis], options.dilation[axis]};
    slide.check_fit(call, images[axis + 2], weights[axis + 2], axis, form.rank());
    convolution.slides.push_back(slide);
  }
  return general_convolution(call.name, call.operands[0], call.operands[1], convolution);
}

/// The weights of a transposed convolution as those of a plain one: `[out, in / groups, ...]`, and backwards.
TenExpr flipped_weights(const OperatorCall& call, std::int64_t groups) {
  const TenExpr& weights = call.operands[1];
  const ShapeExpr& shape = weights.shape();
  if (const DimExpr& in = call.operands[0].shape()[1]; in != shape[0]) {
    call.refuse(fmt::format("the images have {} channels, but the weights take {}", to_string(in), to_string(shape[0])),
                "axis 0 of the weights runs over the input channels");
  }
  const std::optional<DimExpr> in_per_group = exact_quotient(shape[0], groups);
  if (!in_per_group)
    call.refuse(fmt::format("{} input channels do not divide into {} groups", to_string(shape[0]), groups));
  const ShapeExpr flipped = ShapeExpr{shape[1] * groups, *in_per_group} + shape.slice(2, shape.rank());
  return compute(call.stage("flipped"), flipped, {}, [&](const Indices& point) {
    Indices source = {point[1], point[0]};
    if (groups > 1) source = {scaled(divided(point[0], shape[1]), *in_per_group) + point[1], point[0] % shape[1]};
    for (int axis = 2; axis < shape.rank(); ++axis) source.push_back(shape[axis] - 1 - point[axis]);
    return weights(source);
  });
}

TenExpr convolve_transposed(int rank, const TenExpr& images, const TenExpr& weights,
                            const ConvTransposeOptions& options) {
  const OperatorCall call{fmt::format("conv_transpose{}d", rank), {images, weights}};
  const Form form = channels_first(rank, "in, out / groups");
  check_arguments(call, form, {options.stride, options.padding, options.dilation, options.groups});
  call.check_range("output_padding", options.output_padding, 0, rank);
  GeneralConvolution convolution{form.layout, {}, options.groups, product_type(call)};
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t extra = options.output_padding[axis];
    Slide slide{.window_dilation = options.dilation[axis], .input_dilation = options.stride[axis]};
    if (extra >= slide.window_dilation && extra >= slide.input_dilation)
      call.refuse(fmt::format("output_padding must be less than the stride or the dilation, but is {}", extra));
    const DimExpr& window = weights.shape()[axis + 2];
    slide.before = slide.span(window) - 1 - options.padding[axis];
    slide.after = slide.before + extra;
    if (slide.places(images.shape()[axis + 2], window) == 0)
      call.refuse(fmt::format("with padding of {}, nothing is left of axis {}", options.padding[axis], axis + 2));
    convolution.slides.push_back(slide);
  }
  return general_convolution(call.name, images, flipped_weights(call, options.groups), convolution);
}

}  // namespace

TenExpr conv1d(const TenExpr& images, const TenExpr& weights, const ConvOptions& options) {
  return convolve({"conv1d", {images, weights}}, channels_first(1), options);
}

TenExpr conv2d_nchw(const TenExpr& images, const TenExpr& weights, const ConvOptions& options) {
  return convolve({"conv2d_nchw", {images, weights}}, channels_first(2), options);
}

TenExpr conv3d(const TenExpr& images, const TenExpr& weights, const ConvOptions& options) {
  return convolve({"conv3d", {images, weights}}, channels_first(3), options);
}

TenExpr conv2d_nhwc(const TenExpr& images, const TenExpr& weights, const ConvOptions& options) {
  return convolve({"conv2d_nhwc", {images, weights}}, nhwc(), options);
}

TenExpr conv2d_hwcn(const TenExpr& images, const TenExpr& weights, const ConvOptions& options) {
  return convolve({"conv2d_hwcn", {images, weights}}, channels_later({3, 2, 0, 1}, "rows, columns, in, batch"),
                  options);
}

TenExpr depthwise_conv2d_nchw(const TenExpr& images, const TenExpr& weights, const DepthwiseOptions& options) {
  return convolve({"depthwise_conv2d_nchw", {images, weights}}, channels_first(2),
                  {options.stride, options.padding, options.dilation}, Groups::one_for_each_channel);
}

TenExpr depthwise_conv2d_nhwc(const TenExpr& images, const TenExpr& weights, const DepthwiseOptions& options) {
  return convolve({"depthwise_conv2d_nhwc", {images, weights}}, nhwc(),
                  {options.stride, options.padding, options.dilation}, Groups::one_for_each_channel);
}

TenExpr conv_transpose1d(const TenExpr& images, const TenExpr& weights, const ConvTransposeOptions& options) {
  return convolve_transposed(1, images, weights, options);
}

TenExpr conv_transpose2d(const TenExpr& images, const TenExpr& weights, const ConvTransposeOptions& options) {
  return convolve_transposed(2, images, weights, options);
}

TenExpr conv_transpose3d(const TenExpr& images, const TenExpr& weights, const ConvTransposeOptions& options) {
  return convolve_transposed(3, images, weights, options);
}

}  // namespace tenloom
