#include <tenloom/edsl/operators/reductions.hpp>

#include <tenloom/edsl/operators/movement.hpp>

#include "edsl/nodes.hpp"
#include "edsl/ops/floats.hpp"
#include "edsl/ops/operator_call.hpp"
#include "edsl/ops/reduced_axes.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom {
namespace {

using Axes = std::vector<Axis>;

ReducedAxes reduced_axes(const OperatorCall& call, const AxisList& axis) {
  const TenExpr& x = call.operands[0];
  return {x.shape(), call.sorted_axes(axis, x.rank())};
}

/// The type that a sum or a product of `x` has.
DType total_type(const OperatorCall& call, std::optional<DType> given) {
  if (given == boolean) call.refuse("dtype must be a type of number, not bool");
  return given.value_or(default_total_type(call.operands[0].dtype()));
}

TenExpr accumulated(const OperatorCall& call, const SumOptions& options,
                    Expr (*reduce)(const Expr&, const Axes&, std::optional<DType>)) {
  const DType type = total_type(call, options.dtype);
  const auto rule = [&](const Indices& point, const Axes& over) { return reduce(call.operands[0](point), over, type); };
  return reduced_axes(call, options.axis).stage(call.name, rule, options.keepdims);
}

TenExpr searched(const OperatorCall& call, const ReduceOptions& options, Expr (*reduce)(const Expr&, const Axes&)) {
  const auto rule = [&](const Indices& point, const Axes& over) { return reduce(call.operands[0](point), over); };
  return reduced_axes(call, options.axis).stage(call.name, rule, options.keepdims);
}

}  // namespace

TenExpr sum(const TenExpr& x, const SumOptions& options) { return accumulated({"sum", {x}}, options, sum); }
TenExpr prod(const TenExpr& x, const SumOptions& options) { return accumulated({"prod", {x}}, options, prod); }
TenExpr min(const TenExpr& x, const ReduceOptions& options) { return searched({"min", {x}}, options, min); }
TenExpr max(const TenExpr& x, const ReduceOptions& options) { return searched({"max", {x}}, options, max); }
TenExpr argmin(const TenExpr& x, const ReduceOptions& options) { return searched({"argmin", {x}}, options, argmin); }
TenExpr argmax(const TenExpr& x, const ReduceOptions& options) { return searched({"argmax", {x}}, options, argmax); }

TenExpr mean(const TenExpr& x, const ReduceOptions& options) {
  const OperatorCall call{"mean", {x}};
  call.check_floats();
  return reduced_axes(call, options.axis).mean(call.name, x, options.keepdims);
}

TenExpr var(const TenExpr& x, const VarOptions& options) {
  if (is_half(x.dtype())) return cast(x.dtype(), var(widened(x), options));
  const OperatorCall call{"var", {x}};
  call.check_floats();
  call.check_range("ddof", options.ddof, 0);
  const ReducedAxes axes = reduced_axes(call, options.axis);
  const TenExpr centre = axes.mean(call.stage("mean"), x);
  const DimExpr count = simplified(max(axes.reduced_shape().size() - options.ddof, 0));
  const auto rule = [&](const Indices& point, const Axes& over) {
    const Expr distance = x(point) - centre(axes.kept(point));
    return mean_of(sum(distance * distance, over), count);
  };
  return axes.stage(call.name, rule, options.keepdims);
}

TenExpr cumsum(const TenExpr& x, const CumsumOptions& options) {
  const OperatorCall call{"cumsum", {x}};
  const DType type = total_type(call, options.dtype);
  const TenExpr terms = options.axis || x.rank() == 1 ? x : reshape(x, {-1});
  const int axis = call.axis(options.axis.value_or(0), terms.rank());
  // The scheduler knows this form, and runs it in linear time.
  return compute(call.name, terms.shape(), {}, [&](const Indices& point) {
    const Axis k = reduce_axis("k", terms.shape()[axis]);
    const Expr counts = options.reverse ? k >= point[axis] : k <= point[axis];
    return sum(select(counts, cast(type, terms(with_index(point, axis, k))), 0), {k}, type);
  });
}

}  // namespace tenloom
