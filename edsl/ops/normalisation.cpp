#include <fmt/format.h>

#include <algorithm>

#include <tenloom/edsl/operators/networks.hpp>

#include "edsl/nodes.hpp"
#include "edsl/ops/floats.hpp"
#include "edsl/ops/operator_call.hpp"
#include "edsl/ops/reduced_axes.hpp"

namespace tenloom {
namespace {

using Parameter = std::optional<TenExpr>;

/// Refuses a parameter unless it has that shape, and the type of the operand.
void check_parameter(const OperatorCall& call, std::string_view name, const Parameter& parameter,
                     const ShapeExpr& shape) {
  const DType type = call.operands[0].dtype();
  if (parameter && (parameter->dtype() != type || parameter->shape() != shape))
    call.refuse(
        fmt::format("the {} must be {}{}, but is {}", name, name_of(type), to_string(shape), describe(*parameter)));
}

/// The axes that are listed; or else the last, or as many of the last as `parameter` has.
ReducedAxes normalised_axes(const OperatorCall& call, const AxisList& axis, const Parameter& parameter) {
  const TenExpr& x = call.operands[0];
  const int count = std::max(std::min(parameter ? parameter->rank() : 1, x.rank()), 1);
  return {x.shape(), call.sorted_axes(axis.axes ? axis : axes_from(-count, 0), x.rank())};
}

/// The stage of `1 / sqrt(mean square + eps)`, for the distances of the operand from `centre`, or from 0.
TenExpr inverse_deviation(const OperatorCall& call, const ReducedAxes& axes, const Parameter& centre, const Expr& eps) {
  const TenExpr& x = call.operands[0];
  return axes.stage(call.stage("scale"), [&](const Indices& point, const std::vector<Axis>& over) {
    const Expr distance = centre ? x(point) - (*centre)(axes.kept(point)) : x(point);
    return 1 / sqrt(mean_of(sum(distance * distance, over), axes.reduced_shape().size()) + eps);
  });
}

Expr weighted(Expr value, const Parameter& weight, const Parameter& bias, const Indices& at) {
  if (weight) value = value * (*weight)(at);
  return bias ? value + (*bias)(at) : value;
}

}  // namespace

TenExpr layer_norm(const TenExpr& x, const LayerNormOptions& options) {
  if (is_half(x.dtype()))
    return cast(x.dtype(),
                layer_norm(widened(x), {widened(options.weight), widened(options.bias), options.eps, options.axis}));
  const OperatorCall call{"layer_norm", {x}};
  call.check_floats();
  const ReducedAxes axes = normalised_axes(call, options.axis, options.weight ? options.weight : options.bias);
  check_parameter(call, "weight", options.weight, axes.reduced_shape());
  check_parameter(call, "bias", options.bias, axes.reduced_shape());
  const TenExpr centre = axes.mean(call.stage("mean"), x);
  const TenExpr scale = inverse_deviation(call, axes, centre, call.scalar("eps", options.eps, x.dtype()));
  return compute(call.name, x.shape(), {}, [&](const Indices& point) {
    const Indices row = axes.kept(point);
    return weighted((x(point) - centre(row)) * scale(row), options.weight, options.bias, axes.reduced(point));
  });
}

TenExpr rms_norm(const TenExpr& x, const RmsNormOptions& options) {
  if (is_half(x.dtype()))
    return cast(x.dtype(), rms_norm(widened(x), {widened(options.weight), options.eps, options.axis}));
  const OperatorCall call{"rms_norm", {x}};
  call.check_floats();
  const ReducedAxes axes = normalised_axes(call, options.axis, options.weight);
  check_parameter(call, "weight", options.weight, axes.reduced_shape());
  const Expr eps = call.scalar("eps", options.eps.value_or(x.dtype() == f64 ? 0x1p-52 : 0x1p-23), x.dtype());
  const TenExpr scale = inverse_deviation(call, axes, std::nullopt, eps);
  return compute(call.name, x.shape(), {}, [&](const Indices& point) {
    return weighted(x(point) * scale(axes.kept(point)), options.weight, std::nullopt, axes.reduced(point));
  });
}

TenExpr batch_norm(const TenExpr& x, const BatchNormOptions& options) {
  if (is_half(x.dtype()))
    return cast(x.dtype(), batch_norm(widened(x), {widened(options.mean), widened(options.var), widened(options.weight),
                                                   widened(options.bias), options.eps, options.axis}));
  const OperatorCall call{"batch_norm", {x}};
  call.check_floats();
  const int channels = call.axis(options.axis, x.rank());
  const ReducedAxes axes(x.shape(), other_axes({&channels, 1}, x.rank()));
  if (options.mean.has_value() != options.var.has_value()) call.refuse("it takes both mean and var, or neither");
  check_parameter(call, "mean", options.mean, axes.kept_shape());
  check_parameter(call, "var", options.var, axes.kept_shape());
  check_parameter(call, "weight", options.weight, axes.kept_shape());
  check_parameter(call, "bias", options.bias, axes.kept_shape());
  const Expr eps = call.scalar("eps", options.eps, x.dtype());

  const TenExpr centre = options.mean ? *options.mean : axes.mean(call.stage("mean"), x);
  const auto given_scale = [&](const Expr& channel) { return 1 / sqrt((*options.var)(channel) + eps); };
  const TenExpr scale = options.var ? compute(call.stage("scale"), axes.kept_shape(), given_scale)
                                    : inverse_deviation(call, axes, centre, eps);
  return compute(call.name, x.shape(), {}, [&](const Indices& point) {
    const Indices channel = axes.kept(point);
    return weighted((x(point) - centre(channel)) * scale(channel), options.weight, options.bias, channel);
  });
}

}  // namespace tenloom
