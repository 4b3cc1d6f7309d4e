#include "schedules/automatic/recipe.hpp"

#include <algorithm>

#include <tenloom/runtime/error.hpp>

#include "edsl/conditions.hpp"
#include "edsl/graph.hpp"
#include "edsl/read_safety.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {

bool has_checks(const Compute& compute) {
  return std::ranges::any_of(compute.safety.speculative, [](const auto& entry) { return !entry.second.empty(); });
}

bool can_stand_alone(const Compute& compute, const Expr& part) {
  const auto is_speculative = [&](const Expr& read) { return compute.safety.speculative.contains(read.node()); };
  if (std::ranges::none_of(reads_in({&part, 1}), is_speculative)) return true;
  if (const std::optional<Expr> used = condition_of_use(compute, part); used && (*used)->as<node::Constant>())
    return true;
  // Its reads may have guards of their own, as a padded window's have.
  try {
    const std::vector<Expr> bodies = {part};
    const ReadSafety alone = analyse_reads({}, part->free_axes, bodies);
    return alone.conditions.empty() && !has_checks({.safety = alone});
  } catch (const Error&) {
    return false;
  }
}

std::optional<Expr> condition_of_use(const Compute& compute, const Expr& reduction) {
  const auto uses = find_uses(compute.bodies, true, [](const Expr& expr) { return expr->has_reduction; });
  const auto found = uses.find(reduction.node());
  return found == uses.end() ? std::nullopt : std::optional(found->second);
}

TenExpr derive_stage(const Compute& source, const std::string& name, const std::vector<Axis>& axes,
                     const std::vector<Expr>& bodies) {
  TenExpr stage = make_compute(name, axes, bodies);
  const Compute& derived = *stage->as<Compute>();
  const bool has_new_checks = has_checks(derived) && !has_checks(source);
  if (!has_new_checks && derived.safety.conditions.empty()) return stage;
  return with_bodies(stage, transform(derived.bodies, [&](const Expr& expr, std::vector<Expr> operands) {
                       Expr rebuilt = with_operands(expr, std::move(operands));
                       const auto* read = expr->as<node::Read>();
                       if (!read) return rebuilt;
                       const auto found = derived.safety.speculative.find(expr.node());
                       const bool is_checked = found != derived.safety.speculative.end() && !found->second.empty();
                       if (is_checked ? !has_new_checks : derived.safety.conditions.empty()) return rebuilt;
                       Expr inside = true;
                       for (int axis = 0; axis < read->tensor.rank(); ++axis) {
                         const Expr& index = rebuilt->operands[axis];
                         if (index->index) inside = inside && index >= 0 && index < read->tensor.shape()[axis];
                       }
                       return select(inside, rebuilt, 0);
                     }));
}

}  // namespace tenloom
