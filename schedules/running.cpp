// Reductions over a prefix of an axis, which take linear time when each result builds on the one before.

#include <fmt/format.h>

#include <algorithm>

#include "edsl/traverse.hpp"
#include "schedules/axis_lists.hpp"
#include "schedules/patterns.hpp"
#include "schedules/plan.hpp"
#include "schedules/refusals.hpp"

namespace tenloom {

Stage Stage::accumulate(const Axis& axis) {
  StagePlan& stage = plan_->stages[id_];
  const std::string action = "accumulate along " + describe(stage, axis);
  const int position = require_loop(stage, axis, action);
  const std::optional<Expr> reduction = scheduled_reduction(stage, stage.definition.bodies);
  const std::optional<Prefix> prefix = reduction && !stage.running ? match_prefix(*reduction, axis) : std::nullopt;
  if (!prefix || !contains(stage.definition.axes, axis)) {
    refuse(action, fmt::format("its reduction is not one over the terms up to {0}, or from {0} on", axis.name()),
           fmt::format("write it as sum(k: n, select(k <= {0}, value, 0)), with a value that does not use {0}",
                       axis.name()));
  }
  if (!stage.relations.empty() || stage.loops[position].kind != LoopKind::serial || !stage.attached.empty() ||
      !stage.stored.empty() || !stage.prefetches.empty() || stage.tensorized) {
    refuse(action, "the stage's loops have already been changed", "do this first");
  }
  if (reduction->node()->has_check)
    refuse(action, "its terms have reads that are checked as they run", "give the terms a stage of their own");

  const Axis& step = stage.reduced[0];
  const Index place = prefix->is_reversed ? step->range.end - 1 - step->var : step->var;
  const std::vector<Expr> terms = substitute(prefix->values, {{step, to_expr(place, stage.reduced)}});
  const std::vector<Expr> totals = reduce((*reduction)->as<node::Reduce>()->reducer, terms, stage.reduced);
  stage.definition.bodies = replace_reduction(stage.definition.bodies, *reduction, totals);
  stage.loops.erase(stage.loops.begin() + position);
  stage.running = Running{axis, place, prefix->is_exclusive, plan_->place};
  plan_->records.push_back({id_, "accumulate", {axis}});
  return *this;
}

void check_running(const StagePlan& stage) {
  const auto require = [&](bool holds, const std::string& reason, const std::string& help = {}) {
    if (!holds) refuse("accumulate along " + describe(stage, stage.running->axis), reason, help, stage.running->place);
  };
  require(std::holds_alternative<Root>(stage.placement) && !stage.leader && stage.followers.empty(),
          "the stage is not computed whole and by itself", "leave it at the root");
  require(!stage.tensorized, "the stage is tensorized");

  std::vector<Axis> in_order = stage.reduced;
  for (const auto& relation : stage.relations) {
    const auto* split = std::get_if<Split>(&relation);
    require(split || !std::get<Fuse>(relation).fused->reduces, "loops of its reduction are fused");
    if (!split || !split->parent->reduces) continue;
    const auto parent = in_order.begin() + position_in(in_order, split->parent);
    *parent = split->inner;
    in_order.insert(parent, split->outer);
  }
  auto next = in_order.begin();
  for (const Loop& loop : stage.loops) {
    require(next == in_order.begin() || loop.kind != LoopKind::parallel,
            fmt::format("{} is parallel and inside the reduction", loop.axis.name()), "move it outside");
    if (!loop.axis->reduces) continue;
    require(loop.axis.same_as(*next++), "the loops of its reduction are out of order",
            "keep each outer half outside its inner one");
  }
}

}  // namespace tenloom
