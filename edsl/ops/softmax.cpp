#include "edsl/ops/softmax.hpp"
#include "edsl/ops/floats.hpp"

#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/operators/networks.hpp>

namespace tenloom {

ShiftedLogits::ShiftedLogits(const OperatorCall& call, int axis)
    : call_(call),
      axes_(call.operands[0].shape(), {call.axis(axis, call.operands[0].rank())}),
      greatest_(axes_.stage(call.stage("max"), [&](const Indices& point, const std::vector<Axis>& over) {
        return max(call.operands[0](point), over);
      })) {}

Expr ShiftedLogits::operator()(const Indices& point) const {
  return call_.operands[0](point) - stop_gradient(greatest_(axes_.kept(point)));
}

TenExpr ShiftedLogits::softmax() const {
  const ShapeExpr& shape = call_.operands[0].shape();
  const TenExpr powers =
      compute(call_.stage("exp"), shape, {}, [&](const Indices& point) { return exp((*this)(point)); });
  const TenExpr total = axes_.stage(call_.stage("sum"), [&](const Indices& point, const std::vector<Axis>& over) {
    return sum(powers(point), over);
  });
  return compute(call_.name, shape, {}, [&](const Indices& point) { return powers(point) / total(axes_.kept(point)); });
}

TenExpr ShiftedLogits::log_sum() const {
  return axes_.stage(call_.stage("log_sum"), [&](const Indices& point, const std::vector<Axis>& over) {
    return log(sum(exp((*this)(point)), over));
  });
}

TenExpr softmax(const TenExpr& x, int axis) {
  if (is_half(x.dtype())) return cast(x.dtype(), softmax(widened(x), axis));
  const OperatorCall call{"softmax", {x}};
  call.check_floats();
  return ShiftedLogits(call, axis).softmax();
}

TenExpr log_softmax(const TenExpr& x, int axis) {
  if (is_half(x.dtype())) return cast(x.dtype(), log_softmax(widened(x), axis));
  const OperatorCall call{"log_softmax", {x}};
  call.check_floats();
  const ShiftedLogits logits(call, axis);
  const TenExpr log_sum = logits.log_sum();
  return compute(call.name, x.shape(), {},
                 [&](const Indices& point) { return logits(point) - log_sum(logits.axes().kept(point)); });
}

}  // namespace tenloom
