#include <algorithm>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/automatic/rewrites.hpp"
#include "schedules/patterns.hpp"

namespace tenloom {
namespace {

/// The components of `reduction`, read from a new stage over the axes that it depends on, where `guard` holds.
std::vector<Expr> lifted(const TenExpr& stage, const Expr& reduction, const Expr& guard) {
  std::vector<Axis> free = reduction->free_axes;
  std::ranges::sort(free, {}, [](const Axis& axis) { return std::pair(axis->reduces, axis->var); });
  std::vector<Axis> axes;
  AxisValues values;
  std::vector<Expr> indices;
  for (const Axis& axis : free) {
    const auto [twin, value] = spatial_twin(axis);
    axes.push_back(twin);
    values.emplace_back(axis, value);
    indices.push_back(flat_offset({&axis, 1}));
  }
  const node::Reduce& original = *reduction->as<node::Reduce>();
  std::vector<Expr> bodies = reduce(original.reducer, reduction->operands, original.axes);
  for (std::size_t i = 0; i < bodies.size() && !guard->as<node::Constant>(); ++i)
    bodies[i] = select(guard, bodies[i], original.reducer->identities[i]);
  bodies = substitute(bodies, values);
  return elements_at(derive_stage(*stage->as<Compute>(), stage.name() + "_inner", axes, bodies), indices);
}

}  // namespace

TenExpr lift_reductions(const TenExpr& stage) {
  const Compute& compute = *stage->as<Compute>();
  const std::optional<Expr> main = main_reduction(compute.bodies);
  if (!main || estimate_points(compute.axes) == 0) return stage;
  const auto is_repeated = [&](const Expr& reduction) {
    return std::ranges::any_of(compute.axes, [&](const Axis& axis) {
      return axis->range.extent() != 1 && !contains(reduction->free_axes, axis);
    });
  };
  // One that varies with every loop round it would need a value for each step of the work, so it stays where it is.
  const auto is_worth_lifting = [&](const Expr& reduction) {
    const bool is_nested = std::ranges::any_of(reduction->free_axes, [](const Axis& axis) { return axis->reduces; });
    return is_repeated(reduction) || (!is_nested && !reduction.same_as(*main));
  };
  // A guard that its reads rely on goes with it, if that depends on no more axes than it does.
  const auto guard_for = [&](const Expr& reduction) -> std::optional<Expr> {
    if (can_stand_alone(compute, reduction)) return true;
    std::optional<Expr> used = condition_of_use(compute, reduction);
    const auto is_its_own = [&](const Axis& axis) { return contains(reduction->free_axes, axis); };
    return used && !(*used)->has_reduction && std::ranges::all_of((*used)->free_axes, is_its_own) ? used : std::nullopt;
  };

  std::unordered_map<const ExprNode*, std::vector<Expr>> reads;
  const auto rebuild = [&](const Expr& expr, std::vector<Expr> operands) {
    if (const auto* component = expr->as<node::Component>(); component && reads.contains(expr->operands[0].node())) {
      return reads.at(expr->operands[0].node())[component->position];
    }
    Expr rebuilt = with_operands(expr, std::move(operands));
    const std::optional<Expr> guard =
        expr->as<node::Reduce>() && is_worth_lifting(expr) ? guard_for(expr) : std::nullopt;
    if (guard) reads.emplace(expr.node(), lifted(stage, rebuilt, *guard));
    return rebuilt;
  };
  return with_bodies(stage, transform(compute.bodies, rebuild, [](const Expr& expr) { return expr->has_reduction; }));
}

}  // namespace tenloom
