#include "codegen/lowering/agenda.hpp"

#include <algorithm>
#include <unordered_set>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"

namespace tenloom::loops {
namespace {

/// Calls `visit` for a node, and for each that runs inside its loops.
void for_each_inside(const Context& context, int id, const std::function<void(int)>& visit) {
  visit(id);
  const StagePlan& stage = context.plan.stages[id];
  for (const int inner : stage.attached) for_each_inside(context, inner, visit);
  for (const int follower : stage.followers) for_each_inside(context, follower, visit);
  const auto* control = stage.definition.tensor->as<Control>();
  for (const Region& region : control ? std::span(control->regions) : std::span<const Region>()) {
    const auto members = context.agenda.find(region.id);
    if (members == context.agenda.end()) continue;
    for (const int member : members->second) for_each_inside(context, member, visit);
  }
}

void find_heirs(Context& context) {
  for (const Definition& definition : context.definitions) {
    if (!definition.tensor->as<Scatter>()) continue;
    const TenExpr& base = definition.operands[0];
    if (context.uses.at(base) == 1 && base->region() == definition.tensor->region())
      context.heirs.emplace(base, definition.tensor);
  }
}

}  // namespace

void make_agenda(Context& context) {
  const Plan& plan = context.plan;
  const Graph& graph = plan.function.graph();
  for (const TenExpr& output : graph.outputs) ++context.uses[output];
  for (const int id : computation_order(plan)) {
    const StagePlan& stage = plan.stages[id];
    for (const TenExpr& producer : producers_of(stage.definition)) ++context.uses[producer];
    if (std::holds_alternative<Root>(stage.placement) && !stage.leader)
      context.agenda[stage.definition.tensor->region()].push_back(id);
  }
  find_heirs(context);

  std::unordered_set<int> late;
  for (const auto& [output, input] : graph.overwrites) {
    if (const int id = *plan.id_of(graph.outputs[output]); plan.stages[id].followers.empty()) late.insert(id);
  }
  for (const StagePlan& stage : late.empty() ? std::span<const StagePlan>() : plan.stages) {
    for (const TenExpr& producer : producers_of(stage.definition)) late.erase(plan.id_of(producer).value_or(-1));
  }
  std::ranges::sort(context.agenda[0], {}, [&](int id) { return std::pair(late.contains(id), context.ranks[id]); });
}

bool can_scatter_in_place(const Context& context, const Region& region, const TenExpr& result, const TenExpr& base) {
  if (!result->as<Scatter>() || result->region() != region.id) return false;
  // A chain of scatters shares one place, which the first of them takes over.
  int first = *context.plan.id_of(result);
  for (const TenExpr* below = context.definitions[first].operands.data();
       (*below)->as<Scatter>() && context.heirs.contains(*below); below = context.definitions[first].operands.data()) {
    first = *context.plan.id_of(*below);
  }
  const auto is_base = [&](const TenExpr& tensor) { return tensor.same_as(base); };
  std::ptrdiff_t uses = std::ranges::count_if(region.results, is_base);
  const std::vector<int>& order = context.agenda.at(region.id);
  for (auto id = std::ranges::find(order, first); id != order.end(); ++id)
    for_each_inside(context, *id, [&](int reader) {
      uses += std::ranges::count_if(producers_of(context.definitions[reader]), is_base);
    });
  return is_base(context.definitions[first].operands[0]) && uses == 1;
}

bool can_write_over(const Context& context, const TenExpr& output, const TenExpr& input) {
  const int writer = *context.plan.id_of(output);
  const auto is_own_point = [](const Expr& index, const Axis& axis) {
    return index->index == Index(axis->var) || (index->index == 0 && axis->range.extent() == 1);
  };
  const StagePlan& stage = context.plan.stages[writer];
  bool can = output->as<Compute>() && !stage.leader && !stage.running;
  const std::vector<int>& order = context.agenda.at(0);
  for (auto id = std::ranges::find(order, writer); id != order.end(); ++id) {
    for_each_inside(context, *id, [&](int reader) {
      const Definition& definition = context.definitions[reader];
      can &= std::ranges::none_of(definition.operands, [&](const TenExpr& operand) { return operand.same_as(input); });
      for (const Expr& read : reads_in(definition.bodies)) {
        if (!read->as<node::Read>()->tensor.same_as(input)) continue;
        can &= reader == writer && std::ranges::equal(read->operands, definition.axes, is_own_point);
      }
    });
  }
  return can;
}

}  // namespace tenloom::loops
