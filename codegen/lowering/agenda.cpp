#include "codegen/lowering/agenda.hpp"

#include <algorithm>
#include <unordered_set>

#include "edsl/graph.hpp"
#include "edsl/ops/indexing.hpp"
#include "edsl/traverse.hpp"
#include "schedules/patterns.hpp"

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

/// The tensors that some stage may walk across the ends of their rows, and so had better have no gaps there.
std::unordered_set<TenExpr> find_walked_flat(const Context& context) {
  std::unordered_set<TenExpr> found;
  for (const StagePlan& stage : context.plan.stages) {
    const Definition& definition = stage.definition;
    const bool is_inlined = std::holds_alternative<Inlined>(stage.placement);
    if (!is_inlined && (stage.tensorized || (!stage.loops.empty() && contains(definition.axes, stage.row())))) continue;
    found.insert(definition.tensor);
    for (const TenExpr& producer : producers_of(definition)) found.insert(producer);
  }
  return found;
}

/// Lets the stages that a partitioned one only copies write their parts themselves.
void find_parts(Context& context, int id, const std::unordered_set<TenExpr>& walked_flat) {
  const Plan& plan = context.plan;
  const StagePlan& whole = plan.stages[id];
  const auto& [tensor, axes, bodies, operands] = context.definitions[id];
  const Graph& graph = plan.function.graph();
  const auto is_it = [&](const auto& pair) {
    return graph.outputs[pair.first].same_as(context.definitions[id].tensor);
  };
  if (!std::holds_alternative<Root>(whole.placement) || !whole.layout.empty() || !whole.attached.empty() ||
      std::ranges::any_of(graph.overwrites, is_it))
    return;
  const int position = *whole.partitioned;
  for (const auto& [range, value] : pieces_along(bodies[0], axes[position])) {
    const auto* read = value->as<node::Read>();
    const std::optional<int> source = read ? plan.id_of(read->tensor) : std::nullopt;
    if (!source || read->tensor.shape() != with_extent(tensor.shape(), position, DimExpr(range.extent()))) continue;
    std::vector<Index> corner(axes.size());
    corner[position] = range.begin;
    bool is_copy = true;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const std::optional<Index>& index = value->operands[axis]->index;
      is_copy &= index && facts_inside(axes).simplify(*index + corner[axis] - axes[axis]->var) == 0;
    }
    // Gaps between rows trouble few stages, and the tile takes its result with gaps anywhere.
    const StagePlan& part = plan.stages[*source];
    const bool has_gaps = tensor.shape().slice(0, position).size() != 1;
    if (is_copy && read->tensor->as<Compute>() && std::holds_alternative<Root>(part.placement) && part.layout.empty() &&
        !part.is_output && !part.is_taken_whole && read->tensor->region() == tensor->region() &&
        (!has_gaps || (position == tensor.rank() - 1 && !walked_flat.contains(read->tensor)) ||
         (part.tensorized && context.uses.at(read->tensor) == 1))) {
      context.heirs.emplace(read->tensor, Context::Heir{tensor, corner});
    }
  }
}

void find_heirs(Context& context) {
  const std::unordered_set<TenExpr> walked_flat = find_walked_flat(context);
  for (int id = 0; id < std::ssize(context.definitions); ++id) {
    if (context.plan.stages[id].partitioned) find_parts(context, id, walked_flat);
  }
  // A scatter would change what lives inside its base, so that must have no other reader either.
  std::unordered_set<TenExpr> holds_shared_part;
  for (const auto& [part, heir] : context.heirs) {
    if (context.uses.at(part) == 1) continue;
    for (auto above = context.heirs.find(part); above != context.heirs.end();
         above = context.heirs.find(above->second.tensor))
      holds_shared_part.insert(above->second.tensor);
  }
  for (const Definition& definition : context.definitions) {
    if (!definition.tensor->as<Scatter>()) continue;
    const TenExpr& base = definition.operands[0];
    if (context.uses.at(base) == 1 && !holds_shared_part.contains(base) &&
        base->region() == definition.tensor->region())
      context.heirs.emplace(base, Context::Heir{definition.tensor});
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
