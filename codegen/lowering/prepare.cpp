#include "codegen/lowering/prepare.hpp"

#include <fmt/format.h>

#include "edsl/traverse.hpp"
#include "schedules/inline.hpp"
#include "schedules/patterns.hpp"
#include "schedules/refusals.hpp"

namespace tenloom::loops {
namespace {

/// Past this many nodes in one stage, inlining has run away.
constexpr std::size_t largest_host = 1 << 20;

Expr fuse_sum(const Expr& reduction) {
  const std::optional<Terms> terms = match_sum_of_products(reduction);
  if (!terms || !is_float(reduction.dtype())) return reduction;
  std::vector<Expr> guards;
  for (Expr value = reduction->operands[0]; value->is(Op::select); value = Expr(value->operands[1]))
    guards.push_back(value->operands[0]);
  std::vector<Expr> factors = terms->values;
  for (auto guard = guards.rbegin(); guard != guards.rend(); ++guard) {
    for (Expr& factor : factors) factor = select(*guard, factor, 0);
  }
  const node::Reduce dot{reduction->as<node::Reduce>()->axes, make_reducer(Reducer::Kind::dot, reduction.dtype())};
  return make_expr(reduction.dtype(), dot, std::move(factors));
}

bool is_negative_zero(const Expr& expr) {
  const auto* constant = expr->as<node::Constant>();
  return constant && constant->value.bits == Scalar::of(expr.dtype(), -0.0).bits;
}

Expr fuse_multiply_add(const Expr& old, std::vector<Expr> operands) {
  Expr expr = with_operands(old, std::move(operands));
  if (expr->as<node::Reduce>()) return fuse_sum(expr);
  // Adding -0.0 changes nothing, so this spells a product that is rounded by itself.
  if (expr->is(Op::fma) && is_negative_zero(expr->operands[2])) return expr->operands[0] * expr->operands[1];
  if (!is_float(expr.dtype()) || !(expr->is(Op::add) || expr->is(Op::sub))) return expr;
  const auto as_added = [&](const Expr& right) { return expr->is(Op::sub) ? -right : right; };
  const Expr& left = expr->operands[0];
  const Expr& right = expr->operands[1];
  if (old->operands[1]->is(Op::mul)) return fma(as_added(right->operands[0]), right->operands[1], left);
  if (old->operands[0]->is(Op::mul)) return fma(left->operands[0], left->operands[1], as_added(right));
  return expr;
}

}  // namespace

std::vector<Definition> prepare_definitions(const Plan& plan, const Target& target) {
  std::vector<Definition> ordered;
  bool any_inlined = false;
  for (const int id : plan.order) {
    Definition& definition = ordered.emplace_back(plan.stages[id].definition);
    const auto has_floats = [](const Expr& expr) { return !expr->index; };
    if (target.has_fma) definition.bodies = transform(definition.bodies, fuse_multiply_add, has_floats);
    any_inlined |= std::holds_alternative<Inlined>(plan.stages[id].placement);
  }
  if (any_inlined) {
    const auto is_inlined = [&](int position, std::span<const Use> uses) {
      const StagePlan& stage = plan.stages[plan.order[position]];
      if (!std::holds_alternative<Inlined>(stage.placement)) return false;
      for (const Use& use : uses) {
        if (use.host->nodes <= largest_host) continue;
        refuse("inline stage " + stage.name,
               fmt::format("{} has already grown past {} operations", plan.name_of(use.host->definition->tensor),
                           largest_host),
               "compute some of the stages between them at a loop instead");
      }
      return true;
    };
    inline_stages(ordered, is_inlined, with_operands);
  }
  std::vector<Definition> by_id = ordered;
  for (std::size_t position = 0; position < ordered.size(); ++position)
    by_id[plan.order[position]] = std::move(ordered[position]);
  return by_id;
}

}  // namespace tenloom::loops
