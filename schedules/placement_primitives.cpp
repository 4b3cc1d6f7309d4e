// The primitives that say where a stage is computed and how it is stored.

#include <fmt/format.h>

#include <algorithm>

#include "edsl/graph.hpp"
#include "edsl/index/facts.hpp"
#include "schedules/axis_lists.hpp"
#include "schedules/patterns.hpp"
#include "schedules/plan.hpp"
#include "schedules/refusals.hpp"

namespace tenloom {
namespace {

void place(Plan& plan, int id, Placement placement) {
  if (const auto* old = std::get_if<Attached>(&plan.stages[id].placement))
    std::erase(plan.stages[old->owner].attached, id);
  if (const auto* attached = std::get_if<Attached>(&placement)) plan.stages[attached->owner].attached.push_back(id);
  plan.stages[id].placement = std::move(placement);
}

void store(Plan& plan, int id, Placement placement) {
  std::optional<Placement>& own = plan.stages[id].store;
  if (const auto* old = own ? std::get_if<Attached>(&*own) : nullptr) std::erase(plan.stages[old->owner].stored, id);
  if (const auto* attached = std::get_if<Attached>(&placement)) plan.stages[attached->owner].stored.push_back(id);
  own = std::move(placement);
}

Attached loop_of_another(const Plan& plan, int id, const TenExpr& other, const Axis& axis, const std::string& action) {
  const std::optional<int> owner = plan.id_of(other);
  if (!owner) refuse(action, fmt::format("{} is not a stage of {}", other.name(), plan.function.name()));
  if (*owner == id) refuse(action, "that is the same stage");
  require_loop(plan.stages[*owner], axis, action);
  return {*owner, axis, plan.place};
}

void require_intermediate(const StagePlan& stage, const std::string& action) {
  if (!stage.is_output && !stage.is_taken_whole) return;
  refuse(action,
         stage.is_output ? "it is an output, so the caller gets all of it, in row-major order"
                         : "a scatter, a loop or a branch takes all of it, in row-major order",
         fmt::format("{}.cache_write() gives an intermediate stage that computes it", stage.name));
}

/// Whether `value` can be worked out from `position`, which holds it whole or as digits such as `j / 16` and `j % 16`.
bool is_recoverable(const Index& value, std::span<const Index> position, const Facts& facts) {
  if (value.is_constant() || std::ranges::count(position, value) > 0) return true;
  return std::ranges::any_of(position, [&](const Index& digit) {
    const Atom* atom = digit.as_atom();
    if (!atom || atom->kind() != Atom::Kind::mod || !atom->operands()[1].is_constant()) return false;
    const Index& base = atom->operands()[1];
    return facts.simplify(value % base) == digit && is_recoverable(facts.simplify(value / base), position, facts);
  });
}

}  // namespace

Stage Stage::compute_at(const TenExpr& consumer, const Axis& axis) {
  const StagePlan& stage = plan_->stages[id_];
  const std::string action = fmt::format("compute stage {} at axis {} of {}", stage.name, axis.name(), consumer.name());
  require_intermediate(stage, action);
  place(*plan_, id_, loop_of_another(*plan_, id_, consumer, axis, action));
  plan_->records.push_back({id_, "compute_at", {consumer, axis}});
  return *this;
}

Stage Stage::store_at(const TenExpr& consumer, const Axis& axis) {
  const StagePlan& stage = plan_->stages[id_];
  const std::string action = fmt::format("store stage {} at axis {} of {}", stage.name, axis.name(), consumer.name());
  require_intermediate(stage, action);
  store(*plan_, id_, loop_of_another(*plan_, id_, consumer, axis, action));
  plan_->records.push_back({id_, "store_at", {consumer, axis}});
  return *this;
}

Stage Stage::store_root() {
  store(*plan_, id_, Root{});
  plan_->records.push_back({id_, "store_root"});
  return *this;
}

Stage Stage::compute_with(const TenExpr& sibling, const Axis& axis) {
  StagePlan& stage = plan_->stages[id_];
  const std::string action =
      fmt::format("compute stage {} with {} at axis {}", stage.name, sibling.name(), axis.name());
  const Attached leader = loop_of_another(*plan_, id_, sibling, axis, action);
  if (sibling.shape() != tensor().shape()) {
    refuse(action,
           fmt::format("their shapes {} and {} differ", to_string(tensor().shape()), to_string(sibling.shape())));
  }
  if (!stage.followers.empty() || plan_->stages[leader.owner].leader) {
    const int follower = stage.followers.empty() ? leader.owner : stage.followers[0];
    const StagePlan& led = plan_->stages[follower];
    refuse(action, fmt::format("{} is already computed with {}", led.name, plan_->stages[led.leader->owner].name),
           "pick one stage, and compute each of the others with it");
  }
  if (stage.leader) std::erase(plan_->stages[stage.leader->owner].followers, id_);
  stage.leader = leader;
  plan_->stages[leader.owner].followers.push_back(id_);
  plan_->records.push_back({id_, "compute_with", {sibling, axis}});
  return *this;
}

Stage Stage::partition(const Axis& axis) {
  StagePlan& stage = plan_->stages[id_];
  const std::string action = "partition " + describe(stage, axis);
  const std::vector<Axis>& axes = stage.definition.axes;
  require_loop(stage, axis, action);
  if (!contains(axes, axis)) refuse(action, "it is not one of the stage's own axes", "do this before splitting it");
  if (stage.definition.bodies.size() != 1 || pieces_along(stage.definition.bodies[0], axis).size() < 2)
    refuse(action, fmt::format("the stage does not select by ranges of {}", axis.name()),
           fmt::format("as select({} < 8, a, b) does", axis.name()));
  stage.partitioned = position_in(axes, axis);
  plan_->records.push_back({id_, "partition", {axis}});
  return *this;
}

Stage Stage::prefetch(const TenExpr& source, const Axis& axis, std::int64_t distance) {
  StagePlan& stage = plan_->stages[id_];
  const std::string action = fmt::format("prefetch {} at {}", source.name(), describe(stage, axis));
  require_loop(stage, axis, action);
  if (distance < 0 || distance > 1 << 20)
    refuse(action, fmt::format("the distance {} is not from 0 to 2^20", distance));
  if (!plan_->id_of(source) && !plan_->function.graph().names.contains(source.node().get())) {
    refuse(action, fmt::format("it is not a tensor of {}", plan_->function.name()));
  }
  stage.prefetches.push_back({source, axis, distance, plan_->place});
  plan_->records.push_back({id_, "prefetch", {source, axis, distance}});
  return *this;
}

Stage Stage::stream(std::int64_t from_bytes) {
  if (from_bytes < 0)
    refuse("stream stage " + plan_->stages[id_].name, fmt::format("the size {} is negative", from_bytes));
  plan_->stages[id_].streams = from_bytes;
  plan_->records.push_back({id_, "stream"});
  if (from_bytes > 0) plan_->records.back().arguments = {from_bytes};
  return *this;
}

Stage Stage::compute_inline() {
  require_intermediate(plan_->stages[id_], "inline stage " + plan_->stages[id_].name);
  place(*plan_, id_, Inlined{});
  plan_->records.push_back({id_, "compute_inline"});
  return *this;
}

Stage Stage::compute_root() {
  place(*plan_, id_, Root{});
  plan_->records.push_back({id_, "compute_root"});
  return *this;
}

Stage Stage::transform_layout(const std::vector<Expr>& position) {
  StagePlan& stage = plan_->stages[id_];
  const std::string action = "change the layout of stage " + stage.name;
  require_intermediate(stage, action);
  const std::vector<Axis>& axes = stage.definition.axes;
  Facts facts;
  for (const Axis& axis : axes) facts.assume(axis->var, axis->range);

  std::vector<Index> layout;
  std::vector<Index> simplified;
  for (const Expr& given : position) {
    const Expr entry = settle(given);
    const bool is_own = std::ranges::all_of(entry->free_axes, [&](const Axis& axis) { return contains(axes, axis); });
    if (!entry->index || !is_own || !facts.proves(*entry->index)) {
      refuse(
          action,
          fmt::format("entry {} is not made of the stage's own axes, or is not provably from 0 to 2^62", layout.size()),
          "use each axis whole, or as digits such as j / 4 and j % 4");
    }
    layout.push_back(*entry->index);
    simplified.push_back(facts.simplify(*entry->index));
  }
  for (const Axis& axis : axes) {
    if (is_recoverable(facts.simplify(axis->var), simplified, facts)) continue;
    refuse(action, fmt::format("it is not provable that elements that differ in {} never share a place", axis.name()),
           fmt::format("list {0} itself, or both {0} / c and {0} % c for a constant c", axis.name()));
  }
  stage.layout = std::move(layout);
  plan_->records.push_back({id_, "transform_layout", {position}});
  return *this;
}

}  // namespace tenloom
