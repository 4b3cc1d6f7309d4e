#include "schedules/automatic/automatic.hpp"

#include <unordered_map>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/contraction.hpp"
#include "schedules/automatic/plain_loops.hpp"
#include "schedules/automatic/reductions.hpp"
#include "schedules/automatic/rewrites.hpp"
#include "schedules/plan.hpp"

namespace tenloom {
namespace {

/// How many reads of each stage there are. The caller counts as two, since an output must be stored.
std::unordered_map<const TensorNode*, int> count_reads(const Graph& graph) {
  std::unordered_map<const TensorNode*, int> counts;
  for (const TenExpr& output : graph.outputs) counts[output.node().get()] += 2;
  for (const TenExpr& tensor : graph.tensors) {
    const auto* compute = tensor->as<Compute>();
    for (const Expr& read : compute ? reads_in(compute->bodies) : std::vector<Expr>())
      ++counts[read->as<node::Read>()->tensor.node().get()];
  }
  return counts;
}

}  // namespace

Schedule schedule_automatically(const Function& function, const Target& target) {
  const Function fused = lift_reductions(inline_producers(function));
  const auto reads = count_reads(fused.graph());
  Recipe recipe{.target = target};
  const Function rewritten = rebuild(fused, definitions_of(fused), [&](const TenExpr& original, const TenExpr& stage) {
    if (std::optional<TenExpr> tiled = plan_contraction(stage, recipe)) return *tiled;
    if (main_reduction(stage->as<Compute>()->bodies)) return plan_reduction(stage, recipe);
    recipe.steps.emplace_back([stage, &target](Schedule& schedule) { schedule_plain_loops(schedule[stage], target); });
    if (reads.at(original.node().get()) == 1) recipe.read_once.insert(stage.node().get());
    return stage;
  });
  Schedule schedule(rewritten);
  for (const Recipe::Step& step : recipe.steps) step(schedule);
  return schedule;
}

}  // namespace tenloom
