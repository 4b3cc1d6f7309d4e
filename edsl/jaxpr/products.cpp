#include <fmt/format.h>

#include <tenloom/edsl/operators.hpp>

#include "edsl/jaxpr/call.hpp"
#include "edsl/ops/contraction.hpp"
#include "edsl/ops/general_convolution.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom::jaxpr {
namespace {

/// The result of `make`, which is told a type that holds both operands and the result to sum in.
TenExpr product_in_result_type(const Call& call,
                               const std::function<TenExpr(const TenExpr&, const TenExpr&, DType)>& make) {
  const TenExpr a = call.tensor(0);
  const TenExpr b = call.tensor(1);
  const DType result = call.has("preferred_element_type") ? call.type("preferred_element_type")
                       : a.dtype() == b.dtype()           ? a.dtype()
                                                          : call.result_type();
  const DType widest = std::max({a.dtype(), b.dtype(), result});
  const DType type = is_float(widest) ? (widest == result && a.dtype() == b.dtype() ? result : std::max(widest, f32))
                     : size_of(result) < 4 ? i32
                                           : result;
  const auto as_number = [&](const TenExpr& x) {
    return x.dtype() == boolean || a.dtype() != b.dtype() ? cast(type, x) : x;
  };
  const TenExpr product = make(as_number(a), as_number(b), type);
  return type == result ? product : cast(result, product);
}

TenExpr dot_general(const Call& call) {
  const Json& numbers = call["dimension_numbers"];
  const auto axes_of = [&](int side) {
    return DotAxes{read_axes(numbers.at(1).at(side), max_rank), read_axes(numbers.at(0).at(side), max_rank)};
  };
  return product_in_result_type(call, [&](const TenExpr& a, const TenExpr& b, DType type) {
    return general_dot("dot", a, axes_of(0), b, axes_of(1), type);
  });
}

/// Groups of the batch are groups of channels in images that have their batch cut up and set side by side.
TenExpr with_batch_groups_as_channels(const TenExpr& images, const std::vector<int>& layout, const DimExpr& groups) {
  const DimExpr batch = images.shape()[layout.at(0)] / groups;
  const DimExpr& channels = images.shape()[layout.at(1)];
  if (is_surely_negative(batch * groups - images.shape()[layout[0]]))
    throw Error(fmt::format("the batch of {} does not divide into {} groups", describe(images), to_string(groups)));
  const ShapeExpr shape = with_extent(with_extent(images.shape(), layout[0], batch), layout[1], channels * groups);
  return compute("batch_groups", shape, {}, [&](Indices point) {
    point[layout[0]] = divided(point[layout[1]], channels) * batch + point[layout[0]];
    point[layout[1]] = point[layout[1]] % channels;
    return images(point);
  });
}

TenExpr convolve(const Call& call) {
  if (call.result_shape().size() == 0)
    return empty_result(call, call.has("preferred_element_type") ? call.result_type() : dtype_of(call.operands[0]));
  const Json& numbers = call["dimension_numbers"];
  const auto axes_of = [&](const char* side) { return read_axes(numbers.at(side), max_rank); };
  GeneralConvolution convolution{.layout = {axes_of("lhs_spec"), axes_of("rhs_spec"), axes_of("out_spec")}};
  for (std::size_t axis = 0; axis + 2 < convolution.layout.images.size(); ++axis) {
    const Json& padding = call["padding"].at(axis);
    convolution.slides.push_back({read_count(call["window_strides"].at(axis), 1), read_size(padding.at(0)),
                                  read_size(padding.at(1)), read_count(call["rhs_dilation"].at(axis), 1),
                                  read_count(call["lhs_dilation"].at(axis), 1)});
  }
  const DimExpr batch_groups = call.has("batch_group_count") ? read_size(call["batch_group_count"]) : 1;
  convolution.groups = read_size(call["feature_group_count"]) * batch_groups;
  return product_in_result_type(call, [&](const TenExpr& images, const TenExpr& weights, DType type) {
    convolution.type = type;
    return general_convolution(
        "conv",
        batch_groups == 1 ? images : with_batch_groups_as_channels(images, convolution.layout.images, batch_groups),
        weights, convolution);
  });
}

}  // namespace

void add_products(Primitives& primitives) {
  primitives.emplace("dot_general", single(2, dot_general));
  primitives.emplace("conv_general_dilated", single(2, convolve));
}

}  // namespace tenloom::jaxpr
