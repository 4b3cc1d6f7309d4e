#include <fmt/format.h>

#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/operators/networks.hpp>

#include "edsl/ops/floats.hpp"
#include "edsl/ops/labels.hpp"
#include "edsl/ops/softmax.hpp"

namespace tenloom {
namespace {

/// The loss whose terms, of that shape, are given by `term`.
TenExpr loss_of(const OperatorCall& call, const ShapeExpr& shape, LossReduction reduction,
                const std::function<Expr(const Indices&)>& term) {
  if (reduction == LossReduction::none) return compute(call.name, shape, {}, term);
  const ReducedAxes all(shape, axes_from(0, shape.rank()));
  if (reduction == LossReduction::mean) return all.mean(call.name, term);
  return all.stage(call.name,
                   [&](const Indices& point, const std::vector<Axis>& over) { return sum(term(point), over); });
}

}  // namespace

TenExpr cross_entropy(const TenExpr& logits, const TenExpr& labels, const CrossEntropyOptions& options) {
  if (is_half(logits.dtype())) return cast(logits.dtype(), cross_entropy(widened(logits), labels, options));
  const OperatorCall call{"cross_entropy", {logits, labels}};
  if (!is_float(logits.dtype())) call.refuse("the logits must be floats", "cast them to f32 or f64");
  const ShiftedLogits shifted_logits(call, options.axis.value_or(logits.rank() > 1 ? 1 : 0));
  const ReducedAxes& axes = shifted_logits.axes();
  if (labels.shape() != axes.kept_shape())
    call.refuse(fmt::format("the labels must have the shape {}", to_string(axes.kept_shape())));
  const TenExpr checked = checked_labels(call, labels, axes.reduced_shape()[0]);

  // The gradient of a select is a select, where that of a gather would be a scatter.
  const TenExpr picked = axes.stage(call.stage("picked"), [&](const Indices& point, const std::vector<Axis>& over) {
    return sum(select(checked(axes.kept(point)) == over[0], shifted_logits(point), 0), over);
  });
  const TenExpr log_sum = shifted_logits.log_sum();
  return loss_of(call, labels.shape(), options.reduction,
                 [&](const Indices& point) { return log_sum(point) - picked(point); });
}

TenExpr squared_error(const TenExpr& x, const TenExpr& target, LossReduction reduction) {
  const OperatorCall call{"squared_error", {x, target}};
  call.check_floats();
  if (x.shape() != target.shape()) call.refuse("the shapes differ");
  return loss_of(call, x.shape(), reduction, [&](const Indices& point) {
    const Expr error = x(point) - target(point);
    return error * error;
  });
}

}  // namespace tenloom
