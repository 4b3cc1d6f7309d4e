// The rules that depend on more than one primitive, and so can be checked only when the schedule is complete.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "edsl/traverse.hpp"
#include "schedules/plan.hpp"
#include "schedules/refusals.hpp"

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

void require_outside_tile(const StagePlan& stage, const Axis& axis, const std::string& action,
                          const text::Place& place) {
  if (!stage.tensorized || *stage.position_of(axis) < *stage.position_of(*stage.tensorized)) return;
  refuse(action, "that loop is tensorized", fmt::format("use a loop outside {}", stage.tensorized->name()), place);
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
  require_outside_tile(owner, attached.axis, action, attached.place);
  for (const int consumer : consumers) {
    if (std::ranges::count(loops_around(plan, consumer), std::pair{attached.owner, position}) > 0) continue;
    const StagePlan& reader = plan.stages[consumer];
    if (reader.leader && reader.leader->owner == attached.owner) {
      refuse(action,
             fmt::format("{} reads it too, and stages joined by compute_with cannot share a producer in their loops",
                         reader.name),
             fmt::format("make {} and {} one stage of two tensors", owner.name, reader.name), attached.place);
    }
    refuse(action, fmt::format("{} reads it outside that loop", reader.name), list_legal_places(plan, consumers),
           attached.place);
  }
}

void check_store(const Plan& plan, int id) {
  const StagePlan& stage = plan.stages[id];
  const auto* at = std::get_if<Attached>(&*stage.store);
  const auto* computed = std::get_if<Attached>(&stage.placement);
  if (!at && !computed) return;
  const std::string action =
      fmt::format("store stage {} at {}", stage.name, at ? describe(plan.stages[at->owner], at->axis) : "the root");
  const text::Place& place = at ? at->place : computed->place;
  Surroundings around = loops_around(plan, id);
  around.resize(around.size() - stage.loops.size());
  const auto level = at ? std::ranges::find(around, std::pair{at->owner, *plan.stages[at->owner].position_of(at->axis)})
                        : around.begin();
  if (at && level == around.end())
    refuse(action, "it is not computed inside that loop", "compute_at that loop, or one further in", place);
  for (auto loop = at ? level + 1 : level; loop != around.end(); ++loop) {
    const StagePlan& owner = plan.stages[loop->first];
    if (owner.loops[loop->second].kind != LoopKind::parallel) continue;
    const std::string& name = owner.loops[loop->second].axis.name();
    refuse(action, fmt::format("{} is parallel and further in, so threads would race on the buffer", name),
           fmt::format("split {0}, make its outer half parallel, and store at that", name), place);
  }
}

/// Whether the loops from `depth` inwards cover a box of `stage`, and those outside them are plain spatial loops.
bool iterations_are_boxes(const StagePlan& stage, int depth) {
  // For each axis, whether any part of it is outside, and whether any is inside.
  std::unordered_map<Atom, std::pair<bool, bool>> parts;
  for (int position = 0; position < std::ssize(stage.loops); ++position) {
    const Loop& loop = stage.loops[position];
    if (position < depth && (loop.axis->reduces || loop.kind == LoopKind::vector)) return false;
    parts[loop.axis->var] = {position < depth, position >= depth};
  }
  for (auto relation = stage.relations.rbegin(); relation != stage.relations.rend(); ++relation) {
    if (const auto* split = std::get_if<Split>(&*relation)) {
      const auto outer = parts[split->outer->var];
      const auto inner = parts[split->inner->var];
      if (outer.second && inner.first) return false;
      parts[split->parent->var] = {outer.first || inner.first, outer.second || inner.second};
    } else {
      const auto& [outer, inner, fused] = std::get<Fuse>(*relation);
      const auto both = parts[fused->var];
      if (both.first && both.second) return false;
      parts[outer->var] = parts[inner->var] = both;
    }
  }
  return true;
}

void check_leader(const Plan& plan, const StagePlan& stage) {
  const auto& [id, axis, place] = *stage.leader;
  const StagePlan& leader = plan.stages[id];
  const std::string action = fmt::format("compute stage {} with {}", stage.name, describe(leader, axis));
  const auto* own = std::get_if<Attached>(&stage.placement);
  const auto* other = std::get_if<Attached>(&leader.placement);
  if (stage.placement.index() != leader.placement.index() || std::holds_alternative<Inlined>(stage.placement) ||
      (own && (own->owner != other->owner || !own->axis.same_as(other->axis)))) {
    refuse(action, "they are not computed in the same place",
           "give both the same compute_at, or leave both at the root", place);
  }
  if (stage.definition.tensor->region() != leader.definition.tensor->region())
    refuse(action, "they are not in the same loop or branch", {}, place);
  if (own && (stage.store || leader.store))
    refuse(action, "one of them has a rolling buffer", "make them one stage of two tensors", place);
  const int depth = *leader.position_of(axis) + 1;
  if (!iterations_are_boxes(leader, depth) || (leader.tensorized && depth > *leader.position_of(*leader.tensorized))) {
    refuse(action, fmt::format("an iteration of that loop is not a whole box of {}", leader.name),
           "share only spatial loops that are outside their inner halves, and neither vectorized nor tensorized",
           place);
  }
}

void check_prefetch(const Plan& plan, const StagePlan& stage, const Prefetch& prefetch) {
  const std::string action = fmt::format("prefetch {} at {}", prefetch.source.name(), describe(stage, prefetch.axis));
  if (const std::optional<int> id = plan.id_of(prefetch.source);
      id && !std::holds_alternative<Root>(plan.stages[*id].placement)) {
    refuse(action, "it is not computed at the root, so there is nothing to fetch yet", {}, prefetch.place);
  }
  require_outside_tile(stage, prefetch.axis, action, prefetch.place);
}

/// Each loop may be short and the copies still be too many to compile.
void check_copies(const Plan& plan, int id) {
  constexpr double most_copies = 16384;
  double copies = 1;
  for (const auto& [owner, position] : loops_around(plan, id)) {
    const Loop& loop = plan.stages[owner].loops[position];
    // An attached stage's own axes shrink to what is read of them, so only the loops that a split made are known.
    const std::optional<std::int64_t> extent = loop.axis.extent().as_constant();
    const bool may_shrink = std::holds_alternative<Attached>(plan.stages[owner].placement) &&
                            contains(plan.stages[owner].definition.axes, loop.axis);
    if (!extent || may_shrink || (loop.kind != LoopKind::unrolled && loop.kind != LoopKind::vector)) continue;
    copies *= std::max(1.0, static_cast<double>(*extent) / (loop.kind == LoopKind::vector ? 8 : 1));
    if (copies <= most_copies || *extent > longest_unroll) continue;
    refuse("write out " + describe(plan.stages[owner], loop.axis),
           fmt::format("with the loops round it, that makes more than {} copies of the body", most_copies),
           "unroll fewer or shorter loops", loop.place);
  }
}

void check_tensorized_loops(const StagePlan& stage) {
  for (const Loop& loop : std::span(stage.loops).subspan(*stage.position_of(*stage.tensorized))) {
    if (loop.kind != LoopKind::parallel) continue;
    refuse_tensorize(stage, fmt::format("{} is inside it and parallel", loop.axis.name()),
                     fmt::format("split {}, and make its outer half parallel outside the tile", loop.axis.name()));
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
    if (stage.running) check_running(stage);
    if (stage.partitioned && (std::holds_alternative<Attached>(stage.placement) || stage.leader ||
                              !stage.followers.empty() || stage.running))
      refuse("partition stage " + stage.name, "it is not computed whole and by itself", "leave it at the root");
    if (stage.store) check_store(plan, id);
    check_copies(plan, id);
    if (stage.leader) check_leader(plan, stage);
    for (const Prefetch& prefetch : stage.prefetches) check_prefetch(plan, stage, prefetch);
  }
  computation_order(plan);
}

}  // namespace tenloom
