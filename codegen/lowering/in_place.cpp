#include "codegen/lowering/in_place.hpp"

#include <algorithm>
#include <unordered_set>

#include "codegen/lowering/stage.hpp"
#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/plain_loops.hpp"

namespace tenloom::loops {
namespace {

/// Calls `visit` with each read in the loops of a stage, and the stage that makes it.
void for_each_read(const Context& context, int id, const std::function<void(const Expr&, int)>& visit) {
  for (const Expr& read : reads_in(context.definitions[id].bodies)) visit(read, id);
  for (const int inner : context.plan.stages[id].attached) for_each_read(context, inner, visit);
  for (const int follower : context.plan.stages[id].followers) for_each_read(context, follower, visit);
}

}  // namespace

std::vector<int> order_root_stages(const Context& context) {
  const Plan& plan = context.plan;
  const Graph& graph = plan.function.graph();
  std::vector<int> order = plan.order;
  std::erase_if(order, [&](int id) {
    return !std::holds_alternative<Root>(plan.stages[id].placement) || plan.stages[id].leader;
  });

  std::unordered_set<int> late;
  for (const auto& [output, input] : graph.overwrites) {
    if (const int id = *plan.id_of(graph.outputs[output]); plan.stages[id].followers.empty()) late.insert(id);
  }
  for (const int id : late.empty() ? std::span<const int>() : order) {
    for_each_read(context, id,
                  [&](const Expr& read, int) { late.erase(plan.id_of(read->as<node::Read>()->tensor).value_or(-1)); });
  }
  std::ranges::sort(order, {}, [&](int id) { return std::pair(late.contains(id), context.ranks[id]); });
  return order;
}

bool can_write_over(const Context& context, const std::vector<int>& order, const TenExpr& output,
                    const TenExpr& input) {
  const int writer = *context.plan.id_of(output);
  const auto is_own_point = [](const Expr& index, const Axis& axis) {
    return index->index == Index(axis->var) || (index->index == 0 && axis->range.extent() == 1);
  };
  bool can = !context.plan.stages[writer].leader;
  for (auto id = std::ranges::find(order, writer); id != order.end(); ++id) {
    for_each_read(context, *id, [&](const Expr& read, int reader) {
      if (!read->as<node::Read>()->tensor.same_as(input)) return;
      can &= reader == writer && std::ranges::equal(read->operands, context.definitions[writer].axes, is_own_point);
    });
  }
  return can;
}

Body copy_buffer(const Buffer& from, const Buffer& to, const TenExpr& like, const Target& target, const Facts& facts) {
  // A strided source tells the scheduler to keep the rows apart, which suits a strided destination.
  const TenExpr source = placeholder(from->name, like.dtype(), like.shape(), {.strided = !to->strides.empty()});
  const TenExpr copy = compute("copy", like.shape(), {}, source);
  Schedule schedule(Function("copy", {source}, {copy}));
  schedule_plain_loops(schedule[copy], target);
  Context context{schedule.plan(), target, {schedule.plan().stages[0].definition}, {0}, Builder(facts)};
  context.homes[source.node().get()].buffers = {from};
  context.homes[copy.node().get()].buffers = {to};
  lower_stage(context, 0, domain_of(context.definitions[0]));
  return context.builder.take();
}

}  // namespace tenloom::loops
