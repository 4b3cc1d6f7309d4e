#include <algorithm>
#include <cmath>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/rewrites.hpp"
#include "schedules/sameness.hpp"

namespace tenloom {
namespace {

bool is_number(const Expr& expr, double value) {
  return expr->as<node::Constant>() && expr->as<node::Constant>()->value == Scalar::of(expr.dtype(), value);
}

/// The reduction of this kind that `read` gives, in terms of the reader's axes.
std::optional<Expr> reduction_behind(const Expr& read, Reducer::Kind kind) {
  const auto* source = read->as<node::Read>() ? read->as<node::Read>()->tensor->as<Compute>() : nullptr;
  if (!source || source->bodies.size() != 1) return std::nullopt;
  Expr body = source->bodies[0];
  if (body->is(Op::max) && is_number(body->operands[0], -HUGE_VAL)) body = Expr(body->operands[1]);
  if (!body->as<node::Component>() || body->operands[0]->as<node::Reduce>()->reducer->kind != kind) return std::nullopt;
  return substitute(body, pair_up(source->axes, read->operands))->operands[0];
}

/// If `expr` is `exp(t - m)`, where `m` is the largest `t` along some of `axes`: the positions of those.
std::optional<std::vector<std::size_t>> shifted_axes(const Expr& expr, std::span<const Axis> axes) {
  if (!expr->is(Op::exp) || !expr->operands[0]->is(Op::sub)) return std::nullopt;
  Expr term = expr->operands[0]->operands[0];
  const Expr& largest = expr->operands[0]->operands[1];
  const std::optional<Expr> maximum = reduction_behind(largest, Reducer::Kind::max);
  // A product would be fused with the subtraction, unrounded.
  if (!maximum || term->is(Op::mul)) return std::nullopt;
  if (term->is(Op::fma) && is_number(term->operands[2], -0.0)) term = term->operands[0] * term->operands[1];

  const std::vector<Axis>& reduced = (*maximum)->as<node::Reduce>()->axes;
  std::vector<std::size_t> positions;
  AxisValues values;
  for (std::size_t i = 0; i < axes.size() && values.size() < reduced.size(); ++i) {
    const Axis& next = reduced[values.size()];
    if (contains(largest->free_axes, axes[i]) || axes[i]->range != next->range) continue;
    positions.push_back(i);
    values.emplace_back(next, axes[i]);
  }
  const bool is_shifted =
      values.size() == reduced.size() && is_same_value(term, substitute((*maximum)->operands[0], values));
  return is_shifted ? std::optional(positions) : std::nullopt;
}

}  // namespace

/// The largest term of such a sum is 1, so its reciprocal neither overflows nor loses digits.
bool Softmaxes::is_total(const Expr& read) const {
  const std::optional<Expr> total = reduction_behind(read, Reducer::Kind::sum);
  const auto* term = total ? (*total)->operands[0]->as<node::Read>() : nullptr;
  const auto found = term ? exponentials_.find(term->tensor) : exponentials_.end();
  if (found == exponentials_.end()) return false;
  return std::ranges::equal((*total)->as<node::Reduce>()->axes, found->second, [&](const Axis& axis, std::size_t at) {
    return (*total)->operands[0]->operands[at]->index == Index(axis->var) &&
           axis->range == term->tensor.axis(static_cast<int>(at))->range;
  });
}

TenExpr Softmaxes::operator()(const TenExpr& stage) {
  const Compute& compute = *stage->as<Compute>();
  const Expr& body = compute.bodies[0];
  if (const auto positions = compute.bodies.size() == 1 ? shifted_axes(body, compute.axes) : std::nullopt) {
    const TenExpr result = with_bodies(stage, {exp(-abs(body->operands[0]))});
    return exponentials_.emplace(result, *positions).first->first;
  }
  if (is_strict_ || exponentials_.empty()) return stage;
  const auto invert = [&](const Expr& expr, std::vector<Expr> operands) {
    if (!expr->is(Op::div) || !is_total(operands[1])) return with_operands(expr, std::move(operands));
    return operands[0] * (1 / operands[1]);
  };
  return with_bodies(stage, transform(compute.bodies, invert, [](const Expr& expr) { return !expr->index; }));
}

}  // namespace tenloom
