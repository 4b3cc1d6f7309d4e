#include <fmt/format.h>

#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/operators.hpp>

#include "edsl/index/facts.hpp"
#include "edsl/ops/contraction.hpp"

namespace tenloom {
namespace {

void check_options(const Contraction& convolution, const Conv2dOptions& options) {
  const auto check = [&](std::string_view name, const PerAxis& option, std::int64_t least) {
    for (const std::int64_t value : {option.rows, option.columns}) {
      if (value < least) convolution.refuse(fmt::format("{} must be at least {}, but is {}", name, least, value));
      // The limit keeps the size arithmetic that follows inside 64 bits.
      if (value > INT32_MAX) convolution.refuse(fmt::format("{} must be below 2^31, but is {}", name, value));
    }
  };
  check("stride", options.stride, 1);
  check("padding", options.padding, 0);
  check("dilation", options.dilation, 1);
  check("groups", options.groups, 1);
}

void check_channels(const Contraction& convolution, std::int64_t groups) {
  const DimExpr& in = convolution.a.shape()[1];
  const ShapeExpr& weights = convolution.b.shape();
  if (in != weights[1] * groups) {
    convolution.refuse(
        fmt::format("the images have {} channels, but the weights take {}{}", to_string(in),
                    to_string(weights[1] * groups), groups == 1 ? "" : fmt::format(" in {} groups", groups)),
        "weights are [out, in / groups, rows, columns]");
  }
  if (weights[0] % groups != 0) {
    convolution.refuse(fmt::format("{} output channels do not divide into {} groups", to_string(weights[0]), groups));
  }
}

/// At how many places a window fits along `axis`, which is 2 for rows and 3 for columns.
DimExpr output_extent(const Contraction& convolution, const Conv2dOptions& options, int axis) {
  const auto along = [&](const PerAxis& option) { return axis == 2 ? option.rows : option.columns; };
  const DimExpr padded = convolution.a.shape()[axis] + 2 * along(options.padding);
  const DimExpr window = (convolution.b.shape()[axis] - 1) * along(options.dilation) + 1;
  if (Facts().refutes((padded - window).index())) {
    convolution.refuse(fmt::format("the window spans {} {}, but the padded image has only {}", to_string(window),
                                   axis == 2 ? "rows" : "columns", to_string(padded)));
  }
  return (padded - window) / along(options.stride) + 1;
}

Expr scaled(const Expr& index, std::int64_t factor) { return factor == 1 ? index : index * factor; }

}  // namespace

TenExpr conv2d_nchw(const TenExpr& images, const TenExpr& weights, const Conv2dOptions& options) {
  Contraction convolution{"conv2d_nchw", images, weights};
  if (images.rank() != 4 || weights.rank() != 4) {
    convolution.refuse("both must have rank 4",
                       "images are [batch, in, rows, columns], and weights [out, in / groups, rows, columns]");
  }
  convolution.check_types();
  check_options(convolution, options);
  check_channels(convolution, options.groups);
  const ShapeExpr shape = {images.shape()[0], weights.shape()[0], output_extent(convolution, options, 2),
                           output_extent(convolution, options, 3)};

  if (options.padding.rows != 0 || options.padding.columns != 0) {
    const std::vector<DimExpr> border = {0, 0, options.padding.rows, options.padding.columns};
    convolution.a = pad(images, {.before = border, .after = border});
  }
  const DimExpr out_per_group = weights.shape()[0] / options.groups;
  const DimExpr& in_per_group = weights.shape()[1];
  const Axis c = reduce_axis("c", in_per_group);
  const Axis r = reduce_axis("r", weights.shape()[2]);
  const Axis s = reduce_axis("s", weights.shape()[3]);
  return compute("conv2d_nchw", shape, {"n", "o", "y", "x"}, [&](const std::vector<Expr>& point) {
    const Expr& o = point[1];
    const Expr channel = options.groups == 1 ? Expr(c) : o / out_per_group * in_per_group + c;
    const Expr row = scaled(point[2], options.stride.rows) + scaled(r, options.dilation.rows);
    const Expr column = scaled(point[3], options.stride.columns) + scaled(s, options.dilation.columns);
    return convolution.element({point[0], channel, row, column}, {o, c, r, s}, {c, r, s});
  });
}

}  // namespace tenloom
