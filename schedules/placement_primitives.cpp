// The primitives that say where a stage is computed and how it is stored.

#include <fmt/format.h>

#include <algorithm>

#include "edsl/index/facts.hpp"
#include "edsl/traverse.hpp"
#include "schedules/plan.hpp"

namespace tenloom {
namespace {

void place(Plan& plan, int id, Placement placement) {
  if (const auto* old = std::get_if<Attached>(&plan.stages[id].placement))
    std::erase(plan.stages[old->owner].attached, id);
  if (const auto* attached = std::get_if<Attached>(&placement)) plan.stages[attached->owner].attached.push_back(id);
  plan.stages[id].placement = std::move(placement);
}

void require_intermediate(const StagePlan& stage, const std::string& action) {
  if (stage.is_output) refuse(action, "it is an output, so the caller gets all of it, in row-major order");
}

/// Whether `axis` can be worked out from `position`, which holds it whole or as digits such as `j / 16` and `j % 16`.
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
  const std::optional<int> owner = plan_->id_of(consumer);
  if (!owner) refuse(action, fmt::format("{} is not a stage of {}", consumer.name(), plan_->function.name()));
  if (*owner == id_) refuse(action, "a stage cannot be computed inside itself");
  require_loop(plan_->stages[*owner], axis, action);
  place(*plan_, id_, Attached{*owner, axis, plan_->place});
  plan_->records.push_back({id_, "compute_at", {consumer, axis}});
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

TenExpr Stage::cache_read(const TenExpr& source, const std::string& name) {
  const auto reads_source = [&](const Expr& expr) {
    return expr->as<node::Read>() && expr->as<node::Read>()->tensor.same_as(source);
  };
  const std::vector<Expr> bodies = plan_->stages[id_].definition.bodies;
  const std::string action = fmt::format("cache {} for stage {}", source.name(), plan_->stages[id_].name);
  if (std::ranges::none_of(reads_in(bodies), reads_source)) refuse(action, "the stage does not read it");
  if (plan_->names.contains(name)) refuse(action, fmt::format("there is already a tensor named {}", name));

  std::vector<std::string> axis_names;
  if (const auto* original = source->as<Compute>()) {
    for (const Axis& axis : original->axes) axis_names.push_back(axis.name());
  }
  const std::string copy_name = plan_->names.take(name.empty() ? plan_->name_of(source) + "_cached" : name);
  TenExpr copy = compute(copy_name, source.shape(), axis_names, source);
  plan_->order.insert(std::ranges::find(plan_->order, id_), plan_->add_stage(copy, copy_name));
  plan_->stages[id_].definition.bodies = transform(bodies, [&](const Expr& expr, std::vector<Expr> operands) {
    if (!reads_source(expr)) return with_operands(expr, std::move(operands));
    return make_expr(expr->type, node::Read{copy, expr->as<node::Read>()->speculative}, std::move(operands));
  });
  plan_->records.push_back({id_, "cache_read", {source}, {copy}});
  return copy;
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
      refuse(action, fmt::format("entry {} is not made of the stage's own axes, or can be negative", layout.size()));
    }
    layout.push_back(*entry->index);
    simplified.push_back(facts.simplify(*entry->index));
  }
  for (const Axis& axis : axes) {
    if (is_recoverable(facts.simplify(axis->var), simplified, facts)) continue;
    refuse(action, fmt::format("elements that differ in {} could share a place", axis.name()),
           fmt::format("list {0} itself, or both {0} / c and {0} % c for a constant c", axis.name()));
  }
  stage.layout = std::move(layout);
  plan_->records.push_back({id_, "transform_layout", {position}});
  return *this;
}

}  // namespace tenloom
