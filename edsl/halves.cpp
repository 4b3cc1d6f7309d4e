#include "edsl/halves.hpp"

#include <algorithm>

#include "edsl/traverse.hpp"
#include "runtime/embedded/float_mode.hpp"

namespace tenloom {
namespace {

/// `wide` rounded to `type`.
Expr narrowed(const Expr& wide, DType type) {
  if (wide.dtype() == type) return wide;
  if (wide->is(Op::cast) && wide->operands[0].dtype() == type) return wide->operands[0];
  const auto* constant = wide->as<node::Constant>();
  return constant ? make_constant(Scalar::of(type, constant->value.as<double>())) : cast(type, wide);
}

std::vector<Expr> widened(std::span<const Expr> roots);

Expr widen_node(const Expr& old, std::vector<Expr> operands) {
  const DType type = is_half(old.dtype()) ? f32 : old.dtype();
  if (const auto* constant = old->as<node::Constant>())
    return make_constant(Scalar::of(type, constant->value.as<double>()));
  if (const auto* reduce = old->as<node::Reduce>()) {
    const auto& [kind, identities, combine] = *reduce->reducer;
    const auto reducer = std::make_shared<const Reducer>(Reducer{kind, widened(identities), widened(combine)});
    return make_expr(type, node::Reduce{reduce->axes, reducer}, std::move(operands));
  }
  if (old->is(Op::bitcast)) operands[0] = narrowed(operands[0], old->operands[0].dtype());
  if (old->is(Op::cast)) return cast(type, is_half(old.dtype()) ? narrowed(operands[0], old.dtype()) : operands[0]);
  if (old->is(Op::bitcast) || old->as<node::Read>()) return cast(type, with_operands(old, std::move(operands)));
  return make_expr(type, old->kind, std::move(operands));
}

std::vector<Expr> widened(std::span<const Expr> roots) {
  return transform(roots, widen_node, [](const Expr& expr) { return expr->has_half; });
}

}  // namespace

std::vector<Expr> with_halves_widened(std::span<const Expr> bodies) {
  if (std::ranges::none_of(bodies, [](const Expr& body) { return body->has_half; }))
    return {bodies.begin(), bodies.end()};
  const embedded::DefaultFloatMode mode;
  std::vector<Expr> results = widened(bodies);
  for (std::size_t i = 0; i < bodies.size(); ++i) results[i] = narrowed(results[i], bodies[i].dtype());
  return results;
}

}  // namespace tenloom
