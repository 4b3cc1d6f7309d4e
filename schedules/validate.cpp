// The rules that depend on more than one primitive, and so can be checked only when the schedule is complete.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "edsl/traverse.hpp"
#include "schedules/plan.hpp"

namespace tenloom {
namespace {

constexpr int deepest_attachment = 64;

/// For each stage, the stages that hold code which reads it: its readers, or theirs if they are inlined.
std::vector<std::set<int>> find_consumers(const Plan& plan) {
  std::vector<std::set<int>> consumers(plan.stages.size());
  for (auto id = plan.order.rbegin(); id != plan.order.rend(); ++id) {
    const StagePlan& stage = plan.stages[*id];
    for (const Expr& read : reads_in(stage.definition.bodies)) {
      const std::optional<int> producer = plan.id_of(read->as<node::Read>()->tensor);
      if (!producer) continue;
      if (std::holds_alternative<Inlined>(stage.placement))
        consumers[*producer].insert(consumers[*id].begin(), consumers[*id].end());
      else
        consumers[*producer].insert(*id);
    }
  }
  return consumers;
}

/// The loops around the body of a stage, its own included, as pairs of a stage and a position; outermost first.
using Surroundings = std::vector<std::pair<int, int>>;

Surroundings loops_around(const Plan& plan, int id) {
  Surroundings loops;
  auto count = static_cast<int>(plan.stages[id].loops.size());
  for (int depth = 0;; ++depth) {
    if (depth > deepest_attachment) {
      refuse(
          "place stage " + plan.stages[id].name,
          fmt::format("stages are computed inside one another in a circle, or more than {} deep", deepest_attachment));
    }
    while (count > 0) loops.emplace_back(id, --count);
    const auto* attached = std::get_if<Attached>(&plan.stages[id].placement);
    if (!attached) return {loops.rbegin(), loops.rend()};
    id = attached->owner;
    count = *plan.stages[id].position_of(attached->axis) + 1;
  }
}

std::string list_legal_places(const Plan& plan, const std::set<int>& consumers) {
  Surroundings common = loops_around(plan, *consumers.begin());
  for (const int consumer : consumers) {
    common.erase(std::ranges::mismatch(common, loops_around(plan, consumer)).in1, common.end());
  }
  std::string text = "the legal places are: compute_root(), compute_inline()";
  for (const auto& [id, position] : common) {
    text += fmt::format(", compute_at({}, {})", plan.stages[id].name, plan.stages[id].loops[position].axis.name());
  }
  return text;
}

void check_attachment(const Plan& plan, const StagePlan& stage, const Attached& attached,
                      const std::set<int>& consumers) {
  const StagePlan& owner = plan.stages[attached.owner];
  const std::string action = fmt::format("compute stage {} at {}", stage.name, describe(owner, attached.axis));
  const int position = *owner.position_of(attached.axis);
  if (std::holds_alternative<Inlined>(owner.placement)) {
    refuse(action, fmt::format("{} is inlined, so it has no loops", owner.name), list_legal_places(plan, consumers),
           attached.place);
  }
  if (owner.tensorized && position >= *owner.position_of(*owner.tensorized)) {
    refuse(action, "that loop is tensorized", fmt::format("use a loop outside {}", owner.tensorized->name()),
           attached.place);
  }
  for (const int consumer : consumers) {
    if (std::ranges::count(loops_around(plan, consumer), std::pair{attached.owner, position}) > 0) continue;
    refuse(action, fmt::format("{} reads it outside that loop", plan.stages[consumer].name),
           list_legal_places(plan, consumers), attached.place);
  }
}

void check_tensorized_loops(const StagePlan& stage) {
  for (const Loop& loop : std::span(stage.loops).subspan(*stage.position_of(*stage.tensorized))) {
    if (loop.kind != LoopKind::parallel) continue;
    refuse_tensorize(stage, fmt::format("{} is inside it and parallel", loop.axis.name()));
  }
}

}  // namespace

void validate(const Plan& plan) {
  const bool any_attached =
      std::ranges::any_of(plan.stages, [](const StagePlan& stage) { return !stage.attached.empty(); });
  const std::vector<std::set<int>> consumers = any_attached ? find_consumers(plan) : std::vector<std::set<int>>();
  for (const int id : plan.order) {
    const StagePlan& stage = plan.stages[id];
    if (const auto* attached = std::get_if<Attached>(&stage.placement))
      check_attachment(plan, stage, *attached, consumers[id]);
    if (stage.tensorized) check_tensorized_loops(stage);
  }
}

}  // namespace tenloom
