// The primitives that make a new stage.

#include <fmt/format.h>

#include <algorithm>

#include "edsl/conditions.hpp"
#include "edsl/traverse.hpp"
#include "schedules/plan.hpp"
#include "schedules/refusals.hpp"

namespace tenloom {
namespace {

/// A name for a new stage: `given`, which must be free, or else one like `fallback`.
std::string take_stage_name(Plan& plan, const std::string& given, const std::string& fallback,
                            const std::string& action) {
  if (plan.names.contains(given)) refuse(action, fmt::format("there is already a tensor named {}", given));
  return plan.names.take(given.empty() ? fallback : given);
}

/// Refuses if anything hangs on a reduction loop other than `kept`, since those are about to leave the stage.
void require_bare_reduction(const Plan& plan, const StagePlan& stage, const Axis* kept, const std::string& action) {
  const auto require = [&](const Axis& axis, const std::string& what) {
    if (!axis->reduces || (kept && axis.same_as(*kept))) return;
    refuse(action, fmt::format("{} {}", axis.name(), what), "do this first, and then schedule the new stage");
  };
  if (stage.running) refuse(action, "it accumulates", "do this first, and then accumulate in the new stage");
  if (stage.tensorized) refuse(action, "it is tensorized", "do this first, and then tensorize the new stage");
  for (const Loop& loop : stage.loops) {
    if (loop.kind != LoopKind::serial) require(loop.axis, "is unrolled");
  }
  for (const int id : stage.attached)
    require(std::get<Attached>(plan.stages[id].placement).axis, "computes " + plan.stages[id].name);
  for (const int id : stage.stored)
    require(std::get<Attached>(*plan.stages[id].store).axis, "stores " + plan.stages[id].name);
  for (const int id : stage.followers) require(plan.stages[id].leader->axis, "is shared with " + plan.stages[id].name);
  for (const Prefetch& prefetch : stage.prefetches) require(prefetch.axis, "prefetches " + prefetch.source.name());
}

bool reduces(const std::variant<Split, Fuse>& relation) {
  const auto* split = std::get_if<Split>(&relation);
  return (split ? split->parent : std::get<Fuse>(relation).fused)->reduces;
}

/// The reduction's own axes in terms of its loops, and the condition that a point of the loops is one of the reduction.
std::pair<AxisValues, Expr> in_terms_of_loops(const StagePlan& stage, const Axis& replaced, const Axis& replacement) {
  std::unordered_map<Atom, Expr> offsets;
  for (const Loop& loop : stage.loops) {
    const Axis& axis = loop.axis.same_as(replaced) ? replacement : loop.axis;
    offsets.emplace(loop.axis->var, axis->range.begin == 0 ? Expr(axis) : axis - DimExpr(axis->range.begin));
  }
  Expr inside = true;
  for (auto relation = stage.relations.rbegin(); relation != stage.relations.rend(); ++relation) {
    if (!reduces(*relation)) continue;
    if (const auto* split = std::get_if<Split>(&*relation)) {
      const Expr offset = offsets.at(split->outer->var) * split->factor + offsets.at(split->inner->var);
      offsets.emplace(split->parent->var, offset);
      if (split->parent.extent() % split->factor != 0) inside = inside && offset < split->parent.extent();
    } else {
      const auto& [outer, inner, fused] = std::get<Fuse>(*relation);
      offsets.emplace(outer->var, offsets.at(fused->var) / inner.extent());
      offsets.emplace(inner->var, offsets.at(fused->var) % inner.extent());
    }
  }
  AxisValues values;
  for (const Axis& axis : stage.reduced) {
    const Expr& offset = offsets.at(axis->var);
    values.emplace_back(axis, axis->range.begin == 0 ? offset : offset + DimExpr(axis->range.begin));
  }
  return {values, inside};
}

}  // namespace

TenExpr Stage::cache_read(const TenExpr& source, const std::string& name) {
  const auto reads_source = [&](const Expr& expr) {
    return expr->as<node::Read>() && expr->as<node::Read>()->tensor.same_as(source);
  };
  const std::vector<Expr> bodies = plan_->stages[id_].definition.bodies;
  const std::string action = fmt::format("cache {} for stage {}", source.name(), plan_->stages[id_].name);
  if (std::ranges::none_of(reads_in(bodies), reads_source)) refuse(action, "the stage does not read it");
  const std::string copy_name = take_stage_name(*plan_, name, plan_->name_of(source) + "_cached", action);

  std::vector<std::string> axis_names;
  if (const auto* original = source->as<Compute>()) {
    for (const Axis& axis : original->axes) axis_names.push_back(axis.name());
  }
  const std::vector<Axis> axes = make_axes(source.shape(), axis_names);
  TenExpr copy = plan_->add_stage_before(id_, copy_name, axes, {source({axes.begin(), axes.end()})});
  plan_->stages[id_].definition.bodies = transform(bodies, [&](const Expr& expr, std::vector<Expr> operands) {
    if (!reads_source(expr)) return with_operands(expr, std::move(operands));
    return make_expr(expr->type, node::Read{copy, expr->as<node::Read>()->speculative}, std::move(operands));
  });
  plan_->records.push_back({id_, "cache_read", {source}, {copy}});
  return copy;
}

TenExpr Stage::cache_write(const std::string& name) {
  const StagePlan old = plan_->stages[id_];
  const std::string action = "cache the writes of stage " + old.name;
  require_bare_reduction(*plan_, old, nullptr, action);
  const std::vector<Axis>& axes = old.definition.axes;
  TenExpr local = plan_->add_stage_before(id_, take_stage_name(*plan_, name, old.name + "_local", action), axes,
                                          old.definition.bodies);

  // The reduction's loops go with it, as they now stand.
  StagePlan& stage = plan_->stages[id_];
  StagePlan& made = plan_->stages.back();
  const auto is_reduction = [](const Loop& loop) { return loop.axis->reduces; };
  made.reduced = old.reduced;
  made.loops.erase(made.loops.begin() + std::ssize(axes), made.loops.end());
  std::ranges::copy_if(old.loops, std::back_inserter(made.loops), is_reduction);
  std::ranges::copy_if(old.relations, std::back_inserter(made.relations), reduces);
  stage.reduced.clear();
  std::erase_if(stage.loops, is_reduction);
  std::erase_if(stage.relations, reduces);
  stage.definition.bodies = elements_at(local, {axes.begin(), axes.end()});
  plan_->records.push_back({id_, "cache_write", {}, {local}});
  return local;
}

TenExpr Stage::rfactor(const Axis& axis, const std::string& name) {
  const StagePlan old = plan_->stages[id_];
  const std::string action = "rfactor " + describe(old, axis);
  require_loop(old, axis, action);
  if (!axis->reduces)
    refuse(action, fmt::format("{} is not a reduction axis", axis.name()), "it can be parallel or vectorized as it is");
  require_bare_reduction(*plan_, old, &axis, action);
  if (std::ssize(old.definition.axes) == max_rank)
    refuse(action, fmt::format("the new stage would pass the rank of {}", max_rank));
  const Expr reduction = *scheduled_reduction(old, old.definition.bodies);
  if (reduction->has_check &&
      !find_uses(old.definition.bodies, true, leads_to_check).at(reduction.node())->as<node::Constant>()) {
    refuse(action, "the reduction is used only under a condition, and has reads that are checked only then",
           "move the condition inside the reduction");
  }

  const Axis twin = make_axis(axis.name(), {0, axis->range.extent()}, false);
  const auto [values, inside] = in_terms_of_loops(old, axis, twin);
  const auto& reducer = reduction->as<node::Reduce>()->reducer;
  const bool is_guarded = !inside->as<node::Constant>();
  std::vector<Expr> terms =
      substitute(is_guarded ? marked_speculative(reduction->operands) : reduction->operands, values);
  for (std::size_t i = 0; i < terms.size() && is_guarded; ++i)
    terms[i] = select(inside, terms[i], reducer->identities[i]);
  std::vector<Axis> others;
  for (const Loop& loop : old.loops) {
    if (loop.axis->reduces && !loop.axis.same_as(axis)) others.push_back(loop.axis);
  }

  // An axis that was innermost is likely meant for lanes, and so is stored last; any other for threads.
  const bool is_last = !others.empty() && *old.position_of(axis) > *old.position_of(others.back());
  std::vector<Axis> axes = old.definition.axes;
  std::vector<Expr> indices(axes.begin(), axes.end());
  axes.insert(is_last ? axes.end() : axes.begin(), twin);
  indices.insert(is_last ? indices.end() : indices.begin(),
                 axis->range.begin == 0 ? Expr(axis) : axis - DimExpr(axis->range.begin));
  TenExpr part = plan_->add_stage_before(id_, take_stage_name(*plan_, name, old.name + "_part", action), axes,
                                         reduce(reducer, terms, others));

  StagePlan& stage = plan_->stages[id_];
  stage.definition.bodies =
      replace_reduction(old.definition.bodies, reduction, reduce(reducer, elements_at(part, indices), {axis}));
  stage.reduced = {axis};
  std::erase_if(stage.loops, [&](const Loop& loop) { return contains(others, loop.axis); });
  std::erase_if(stage.relations, reduces);
  plan_->records.push_back({id_, "rfactor", {axis}, {part}});
  return part;
}

}  // namespace tenloom
