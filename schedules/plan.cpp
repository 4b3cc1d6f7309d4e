#include "schedules/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "edsl/graph.hpp"
#include "edsl/read_safety.hpp"
#include "edsl/traverse.hpp"
#include "schedules/patterns.hpp"

namespace tenloom {
namespace {

/// Writes what the analysis found into the bodies, where it survives inlining.
std::vector<Expr> with_safety_marks(const Compute& compute, const std::string& stage) {
  if (compute.safety.speculative.empty()) return compute.bodies;
  return transform(compute.bodies, [&](const Expr& expr, std::vector<Expr> operands) {
    const auto found = compute.safety.speculative.find(expr.node());
    if (found == compute.safety.speculative.end()) return with_operands(expr, std::move(operands));
    const TenExpr& tensor = expr->as<node::Read>()->tensor;
    Expr value = make_expr(expr->type, node::Read{tensor, true}, operands);
    for (const int axis : found->second) {
      const node::Check check{tensor.shape()[axis].index(), describe_stray_read(stage, tensor, axis)};
      value = make_expr(expr->type, check, {value, operands[axis]});
    }
    return value;
  });
}

/// A scatter reads its value and then its indices at each point, so that those can be inlined into it.
Definition define_scatter(const TenExpr& tensor, const Scatter& scatter) {
  const std::vector<Axis> axes = make_axes(scatter.values.shape());
  std::vector<Expr> bodies = {scatter.values({axes.begin(), axes.end()})};
  for (const TenExpr& index : scatter.indices)
    bodies.push_back(cast(i64, index({axes.begin(), axes.begin() + index.rank()})));
  return {tensor, axes, bodies, {scatter.base}};
}

}  // namespace

std::optional<int> StagePlan::position_of(const Axis& axis) const {
  const auto found = std::ranges::find_if(loops, [&](const Loop& loop) { return loop.axis.same_as(axis); });
  return found == loops.end() ? std::nullopt : std::optional<int>(found - loops.begin());
}

Plan::Plan(const Function& source) : function(source) {
  const Graph& graph = source.graph();
  for (const TenExpr& tensor : graph.tensors) {
    for (const std::string& name : graph.names.at(tensor.node().get())) names.take(name);
    if (tensor->is_computed()) order.push_back(add_stage(tensor, graph.name_of(tensor)));
  }
  for (const TenExpr& output : graph.outputs) stages[ids.at(output.node().get())].is_output = true;
  for (const StagePlan& stage : stages) {
    for (const TenExpr& operand : stage.definition.operands) {
      if (const std::optional<int> id = id_of(operand)) stages[*id].is_taken_whole = true;
    }
  }
}

int Plan::add_stage(const TenExpr& tensor, std::string name) {
  StagePlan stage{.name = std::move(name), .definition = {.tensor = tensor, .operands = operands_of(*tensor.node())}};
  if (const auto* scatter = tensor->as<Scatter>()) stage.definition = define_scatter(tensor, *scatter);
  if (const auto* compute = tensor->as<Compute>()) {
    stage.definition = {tensor, compute->axes, with_safety_marks(*compute, stage.name)};
    if (const std::optional<Expr> reduction = main_reduction(compute->bodies))
      stage.reduced = (*reduction)->as<node::Reduce>()->axes;
    for (const Axis& axis : compute->axes) stage.loops.push_back({axis});
    for (const Axis& axis : stage.reduced) stage.loops.push_back({axis});
  }
  stages.push_back(std::move(stage));
  return ids[tensor.node().get()] = static_cast<int>(stages.size()) - 1;
}

TenExpr Plan::add_stage_before(int consumer, const std::string& name, std::vector<Axis> axes,
                               std::vector<Expr> bodies) {
  TensorNode node;
  std::vector<DimExpr> shape;
  for (const Axis& axis : axes) shape.push_back(axis.extent());
  for (const Expr& body : bodies) {
    node.names.push_back(node.names.empty() ? name : names.take(fmt::format("{}_{}", name, node.names.size())));
    node.types.push_back(body.dtype());
  }
  node.shapes.assign(bodies.size(), shape);
  node.kind = Compute{std::move(axes), std::move(bodies)};
  TenExpr tensor = make_tensor(std::move(node));
  order.insert(std::ranges::find(order, consumer), add_stage(tensor, name));
  return tensor;
}

Axis StagePlan::row() const {
  Axis axis = loops.back().axis;
  for (auto relation = relations.rbegin(); relation != relations.rend(); ++relation) {
    const auto* split = std::get_if<Split>(&*relation);
    if (split && split->inner.same_as(axis)) axis = split->parent;
  }
  return axis;
}

std::optional<Expr> scheduled_reduction(const StagePlan& stage, std::span<const Expr> bodies) {
  for (const Expr& candidate : outer_reductions(bodies)) {
    if (std::ranges::equal(candidate->as<node::Reduce>()->axes, stage.reduced, &Axis::same_as)) return candidate;
  }
  return std::nullopt;
}

std::optional<int> Plan::id_of(const TenExpr& tensor) const {
  const auto found = ids.find(tensor.node().get());
  return found == ids.end() ? std::nullopt : std::optional(found->second);
}

const std::string& Plan::name_of(const TenExpr& tensor) const {
  const Graph& graph = function.graph();
  return graph.names.contains(tensor.node().get()) ? graph.name_of(tensor) : tensor.name();
}

Schedule::Schedule(const Function& function) : plan_(std::make_unique<Plan>(function)) {}
Schedule::Schedule(const Schedule& other) : plan_(std::make_unique<Plan>(*other.plan_)) {}
Schedule::Schedule(Schedule&& other) noexcept = default;
Schedule::~Schedule() = default;

Schedule& Schedule::operator=(Schedule other) noexcept {
  plan_ = std::move(other.plan_);
  return *this;
}

void Schedule::auto_rest() {
  plan_->auto_rest = true;
  plan_->records.push_back({std::nullopt, "auto_rest"});
}

const Function& Schedule::function() const { return plan_->function; }

Stage Schedule::operator[](const TenExpr& tensor) {
  if (tensor->as<Scatter>() || tensor->as<Control>()) {
    throw Error(fmt::format("cannot schedule {}: it comes from a {}, whose order is fixed", tensor.name(),
                            tensor->as<Scatter>() ? "scatter" : "loop or a branch"),
                "schedule the stages that it is made from");
  }
  if (const std::optional<int> id = plan_->id_of(tensor)) return {*plan_, *id};
  if (tensor->as<Compute>()) {
    throw Error(fmt::format("{} is not a stage of {}", describe(tensor), function().name()));
  }
  throw Error(fmt::format("cannot schedule {}: it is given, not computed", tensor.name()),
              "cache_read on one of its consumers makes a copy that can be scheduled");
}

Stage Schedule::operator[](const std::string& name) {
  const auto found = std::ranges::find(plan_->stages, name, &StagePlan::name);
  return (*this)[found == plan_->stages.end() ? function()[name] : found->definition.tensor];
}

}  // namespace tenloom
