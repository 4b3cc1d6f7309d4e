// The reductions of whole tensors, and those of a scalar over axes that the call binds.

#include <fmt/format.h>

#include <tenloom/edsl/operators/reductions.hpp>

#include "edsl/text/operator_rows.hpp"

namespace tenloom::text {
namespace {

TenExpr reduced_tensor(const Call& call) {
  const std::variant<Expr, TenExpr> x = call.scalar_or_tensor("x");
  if (std::holds_alternative<Expr>(x)) {
    call->fail(call["x"], fmt::format("{} needs an axis to reduce over, or a tensor", call.name()),
               "a scalar is reduced as in sum(k: n, a[k]), and a tensor as in sum(a, axis=0)");
  }
  return std::get<TenExpr>(x);
}

template <class Options, TenExpr (*Reduce)(const TenExpr&, const Options&)>
Value call_tensor_reduction(const Call& call) {
  // By position it would read as the second operand that `min` and `max` can have.
  if (call.has("axis") && !call.is_named("axis"))
    call->fail(call["axis"], fmt::format("{} takes its axis by name", call.name()),
               fmt::format("as in {}(x, axis=1)", call.name()));
  Options options{axis_list(call), call.flag("keepdims")};
  if constexpr (requires { options.dtype; }) options.dtype = call.type("dtype");
  if constexpr (requires { options.ddof; }) options.ddof = call.integer("ddof", 0);
  return Reduce(reduced_tensor(call), options);
}

Value call_cumsum(const Call& call) {
  return cumsum(call.tensor("x"), {call.axis("axis"), call.flag("reverse"), call.type("dtype")});
}

constexpr Operator reduction_rows[] = {
    {"argmax", "x axis keepdims", call_tensor_reduction<ReduceOptions, argmax>},
    {"argmin", "x axis keepdims", call_tensor_reduction<ReduceOptions, argmin>},
    {"cumsum", "x axis reverse dtype", call_cumsum},
    {"max", "x axis keepdims", call_tensor_reduction<ReduceOptions, max>},
    {"mean", "x axis keepdims", call_tensor_reduction<ReduceOptions, mean>},
    {"min", "x axis keepdims", call_tensor_reduction<ReduceOptions, min>},
    {"prod", "x axis keepdims dtype", call_tensor_reduction<SumOptions, prod>},
    {"sum", "x axis keepdims dtype", call_tensor_reduction<SumOptions, sum>},
    {"var", "x axis keepdims ddof", call_tensor_reduction<VarOptions, var>},
};

Value reduce_with_own_rule(const Call& call, const std::vector<Axis>& axes) {
  const std::vector<Expr> results = reduce(call->scalars(call["values"]), axes, call->scalars(call["identities"]),
                                           [&](std::vector<Expr> both, const std::vector<Expr>& second) {
                                             both.insert(both.end(), second.begin(), second.end());
                                             return call->apply_map(call["combine"], both);
                                           });
  return one_or_tuple(results);
}

template <Expr (*Reduce)(const Expr&, const std::vector<Axis>&)>
Value reduce_with(const Call& call, const std::vector<Axis>& axes) {
  return Reduce(call->scalar(call["value"]), axes);
}

template <Expr (*Reduce)(const Expr&, const std::vector<Axis>&, std::optional<DType>)>
Value accumulate_with(const Call& call, const std::vector<Axis>& axes) {
  return Reduce(call->scalar(call["value"]), axes, call.type("dtype"));
}

constexpr Reduction scalar_rows[] = {
    {"argmax", "value", reduce_with<argmax>},
    {"argmin", "value", reduce_with<argmin>},
    {"max", "value", reduce_with<max>},
    {"min", "value", reduce_with<min>},
    {"prod", "value dtype", accumulate_with<prod>},
    {"reduce", "values identities combine", reduce_with_own_rule},
    {"sum", "value dtype", accumulate_with<sum>},
};

}  // namespace

std::span<const Operator> reduction_operators() { return reduction_rows; }
std::span<const Reduction> scalar_reductions() { return scalar_rows; }

}  // namespace tenloom::text
