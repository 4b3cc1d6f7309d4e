// The primitives that reshape and mark the loops of one stage.

#include <fmt/format.h>

#include <algorithm>

#include "schedules/patterns.hpp"
#include "schedules/plan.hpp"
#include "schedules/refusals.hpp"

namespace tenloom {
namespace {

constexpr std::size_t most_loops = 128;

const char* participle(LoopKind kind) {
  return std::array{"serial", "parallel", "unrolled", "vectorized"}[static_cast<int>(kind)];
}

/// The position of a loop that has no mark yet.
int require_plain_loop(const StagePlan& stage, const Axis& axis, const std::string& action) {
  const int position = require_loop(stage, axis, action);
  const LoopKind kind = stage.loops[position].kind;
  if (kind != LoopKind::serial || (stage.tensorized && stage.tensorized->same_as(axis))) {
    refuse(action,
           fmt::format("{} is already {}", axis.name(), kind == LoopKind::serial ? "tensorized" : participle(kind)),
           "a loop takes one mark, after it is split and fused");
  }
  return position;
}

/// `given`, which no loop that stays may have, or if that is empty, a free name like `fallback`.
std::string new_loop_name(const StagePlan& stage, const std::string& given, const std::string& fallback,
                          const std::string& action, std::span<const Axis> replaced) {
  UniqueNames names;
  for (const Loop& loop : stage.loops) {
    if (!contains(replaced, loop.axis)) names.take(loop.axis.name());
  }
  if (names.contains(given)) refuse(action, fmt::format("it already has a loop named {}", given));
  return names.take(given.empty() ? fallback : given);
}

/// What was computed in each iteration of `from` is now computed in each iteration of `to`.
void move_attachments(Plan& plan, int owner, const Axis& from, const Axis& to) {
  const auto move = [&](Attached* attached) {
    if (attached && attached->owner == owner && attached->axis.same_as(from)) attached->axis = to;
  };
  StagePlan& stage = plan.stages[owner];
  for (const int id : stage.attached) move(std::get_if<Attached>(&plan.stages[id].placement));
  for (const int id : stage.followers) move(&*plan.stages[id].leader);
  for (const int id : stage.stored) move(std::get_if<Attached>(&*plan.stages[id].store));
  for (Prefetch& prefetch : stage.prefetches) {
    if (prefetch.axis.same_as(from)) prefetch.axis = to;
  }
}

std::string list_spatial_loops(const StagePlan& stage, const char* adjective) {
  std::vector<std::string> names;
  for (const Loop& loop : stage.loops) {
    if (!loop.axis->reduces) names.push_back(loop.axis.name());
  }
  return names.empty() ? "" : fmt::format("; {} can be {} with no rfactor", fmt::join(names, ", "), adjective);
}

/// How far one iteration of `axis` moves along the axis that it was split from.
double step_of(const StagePlan& stage, Axis axis) {
  double step = 1;
  for (auto relation = stage.relations.rbegin(); relation != stage.relations.rend(); ++relation) {
    const auto* split = std::get_if<Split>(&*relation);
    if (!split || !(split->outer.same_as(axis) || split->inner.same_as(axis))) continue;
    if (split->outer.same_as(axis)) step *= static_cast<double>(split->factor);
    axis = split->parent;
  }
  return step;
}

void mark(Plan& plan, int id, const Axis& axis, LoopKind kind, const std::string& action) {
  StagePlan& stage = plan.stages[id];
  const int position = require_plain_loop(stage, axis, action);
  if (axis->reduces && kind != LoopKind::unrolled) {
    refuse(action,
           fmt::format("{} is a reduction axis, so {} would race on {}", axis.name(),
                       kind == LoopKind::parallel ? "threads" : "lanes", stage.name),
           fmt::format("{1}.rfactor({0}) gives a stage whose {0} is spatial, so split it first to keep that small{2}",
                       axis.name(), stage.name, list_spatial_loops(stage, participle(kind))));
  }
  // Any other stage may yet be attached to a loop, which makes its extents smaller. Lowering checks those.
  if (kind != LoopKind::parallel && ((stage.is_output && !stage.leader) || axis->reduces)) {
    require_short(stage, {axis, kind}, Facts().greatest(axis->range.extent()), axis->range.extent());
  }
  stage.loops[position] = {axis, kind, plan.place};
  plan.records.push_back({id, std::array{"", "parallel", "unroll", "vectorize"}[static_cast<int>(kind)], {axis}});
}

}  // namespace

TenExpr Stage::tensor() const { return plan_->stages[id_].definition.tensor; }

std::vector<Axis> Stage::loops() const {
  std::vector<Axis> axes;
  for (const Loop& loop : plan_->stages[id_].loops) axes.push_back(loop.axis);
  return axes;
}

Axis Stage::loop(const std::string& name) const {
  const StagePlan& stage = plan_->stages[id_];
  std::vector<std::string> names;
  for (const Loop& loop : stage.loops) {
    if (names.emplace_back(loop.axis.name()) == name) return loop.axis;
  }
  // One that is no more gets the same message as its Axis would.
  for (auto relation = stage.relations.rbegin(); relation != stage.relations.rend(); ++relation) {
    const auto* split = std::get_if<Split>(&*relation);
    for (const Axis& gone : split ? std::vector{split->parent}
                                  : std::vector{std::get<Fuse>(*relation).outer, std::get<Fuse>(*relation).inner}) {
      if (gone.name() == name) require_loop(stage, gone, "use " + describe(stage, gone));
    }
  }
  for (const Record& record : plan_->records) {
    if (record.stage != id_ || (record.primitive != "cache_write" && record.primitive != "rfactor")) continue;
    const StagePlan& made = plan_->stages[*plan_->id_of(std::get<TenExpr>(record.results[0]))];
    if (std::ranges::none_of(made.reduced, [&](const Axis& axis) { return axis.name() == name; }) &&
        std::ranges::none_of(made.loops,
                             [&](const Loop& loop) { return loop.axis->reduces && loop.axis.name() == name; }))
      continue;
    refuse(fmt::format("use axis {} of stage {}", name, stage.name),
           fmt::format("{} moved it to stage {}", record.primitive, made.name), list_loops(made));
  }
  throw Error(fmt::format("stage {} has no loop named {}", stage.name, name),
              text::suggest(name, names, list_loops(stage)));
}

std::pair<Axis, Axis> Stage::split(const Axis& axis, std::int64_t factor, const std::string& outer_name,
                                   const std::string& inner_name) {
  StagePlan& stage = plan_->stages[id_];
  const std::string action = fmt::format("split {} by {}", describe(stage, axis), factor);
  const int position = require_plain_loop(stage, axis, action);
  if (factor < 1 || factor > INT32_MAX) refuse(action, fmt::format("a factor is from 1 to {}", INT32_MAX));
  if (step_of(stage, axis) * static_cast<double>(factor) > 0x1p62)
    refuse(action, "with the splits before it, one iteration would cover more than 2^62 elements",
           "use smaller factors");
  if (stage.loops.size() >= most_loops) refuse(action, fmt::format("a stage has at most {} loops", most_loops));
  if (!outer_name.empty() && outer_name == inner_name)
    refuse(action, fmt::format("both halves are named {}", outer_name));

  const Index extent = axis->range.extent();
  const Axis outer = make_axis(new_loop_name(stage, outer_name, axis.name() + "o", action, {&axis, 1}),
                               {0, ceil_div(extent, factor)}, axis->reduces);
  const Axis inner = make_axis(new_loop_name(stage, inner_name, axis.name() + "i", action, {&axis, 1}),
                               {0, std::min(factor, extent.as_constant().value_or(factor))}, axis->reduces);
  stage.relations.emplace_back(Split{axis, outer, inner, factor});
  move_attachments(*plan_, id_, axis, inner);
  stage.loops[position] = {inner};
  stage.loops.insert(stage.loops.begin() + position, {outer});
  plan_->records.push_back({id_, "split", {axis, factor}, {outer, inner}});
  return {outer, inner};
}

Axis Stage::fuse(const Axis& outer, const Axis& inner, const std::string& name) {
  StagePlan& stage = plan_->stages[id_];
  const std::string action = fmt::format("fuse axes {} and {} of stage {}", outer.name(), inner.name(), stage.name);
  const int position = require_plain_loop(stage, outer, action);
  if (require_plain_loop(stage, inner, action) != position + 1) {
    refuse(action, fmt::format("{} is not directly inside {}", inner.name(), outer.name()),
           fmt::format("{}; reorder them first", list_loops(stage)));
  }
  if (outer->reduces != inner->reduces) refuse(action, "one is spatial and the other is a reduction axis");

  const Axis fused =
      make_axis(new_loop_name(stage, name, outer.name() + "_" + inner.name(), action, std::array{outer, inner}),
                {0, outer->range.extent() * inner->range.extent()}, outer->reduces);
  stage.relations.emplace_back(Fuse{outer, inner, fused});
  move_attachments(*plan_, id_, outer, fused);
  move_attachments(*plan_, id_, inner, fused);
  stage.loops[position + 1] = {fused};
  stage.loops.erase(stage.loops.begin() + position);
  plan_->records.push_back({id_, "fuse", {outer, inner}, {fused}});
  return fused;
}

std::array<Axis, 4> Stage::tile(const Axis& i, const Axis& j, std::int64_t i_factor, std::int64_t j_factor,
                                const std::array<std::string, 4>& names) {
  const StagePlan& stage = plan_->stages[id_];
  const std::string action = fmt::format("tile axes {} and {} of stage {}", i.name(), j.name(), stage.name);
  if (require_plain_loop(stage, i, action) == require_plain_loop(stage, j, action))
    refuse(action, "they are the same loop");
  const auto [io, ii] = split(i, i_factor, names[0], names[2]);
  const auto [jo, ji] = split(j, j_factor, names[1], names[3]);
  reorder({io, jo, ii, ji});
  return {io, jo, ii, ji};
}

Stage Stage::reorder(const std::vector<Axis>& axes) {
  StagePlan& stage = plan_->stages[id_];
  const std::string action = fmt::format("reorder the loops of stage {}", stage.name);
  std::vector<int> places;
  std::vector<Loop> moved;
  for (const Axis& axis : axes) {
    const int place = require_loop(stage, axis, action);
    if (std::ranges::count(places, place) > 0) refuse(action, fmt::format("{} is listed twice", axis.name()));
    places.push_back(place);
    moved.push_back(stage.loops[place]);
  }
  std::ranges::sort(places);
  for (std::size_t i = 0; i < places.size(); ++i) stage.loops[places[i]] = moved[i];
  plan_->records.push_back({id_, "reorder", {axes.begin(), axes.end()}});
  return *this;
}

Stage Stage::parallel(const Axis& axis) {
  const StagePlan& stage = plan_->stages[id_];
  mark(*plan_, id_, axis, LoopKind::parallel, fmt::format("run {} in parallel", describe(stage, axis)));
  return *this;
}

Stage Stage::vectorize(const Axis& axis) {
  const StagePlan& stage = plan_->stages[id_];
  mark(*plan_, id_, axis, LoopKind::vector, "vectorize " + describe(stage, axis));
  return *this;
}

Stage Stage::unroll(const Axis& axis) {
  const StagePlan& stage = plan_->stages[id_];
  mark(*plan_, id_, axis, LoopKind::unrolled, "unroll " + describe(stage, axis));
  return *this;
}

Stage Stage::tensorize(const Axis& axis) {
  StagePlan& stage = plan_->stages[id_];
  const std::string action = "tensorize " + describe(stage, axis);
  require_plain_loop(stage, axis, action);
  if (stage.tensorized) refuse(action, fmt::format("it is already tensorized at {}", stage.tensorized->name()));
  const std::vector<Expr>& bodies = stage.definition.bodies;
  const std::optional<Expr> reduction = scheduled_reduction(stage, bodies);
  if (reduction ? !match_sum_of_products(*reduction)
                : bodies.size() != 1 || !(is_float(bodies[0].dtype()) || bodies[0].dtype() == i32)) {
    refuse(action, "it is neither a sum of products of f32 or f64, nor a copy of windows of such an image",
           "vectorize and unroll suit any stage");
  }
  stage.tensorized = axis;
  stage.tensorize_place = plan_->place;
  plan_->records.push_back({id_, "tensorize", {axis}});
  return *this;
}

}  // namespace tenloom
