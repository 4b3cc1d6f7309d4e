// Finds where a compiled program parts from the reference evaluator.

#include <tenloom/codegen/jit.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include <tenloom/edsl/evaluate.hpp>

#include "codegen/difference.hpp"
#include "edsl/graph.hpp"
#include "schedules/plan.hpp"

namespace tenloom {
namespace {

/// The tensors that a function computes, in order.
std::vector<TenExpr> stages_of(const Function& function) {
  std::vector<TenExpr> stages;
  for (const TenExpr& tensor : function.graph().tensors) {
    if (tensor->is_computed() && tensor->region() == 0)
      std::ranges::copy(components_of(tensor), std::back_inserter(stages));
  }
  return stages;
}

/// Whether a stage can be an output with no change to its schedule, which must then store all of it, row by row.
bool can_expose(const Program& program, const TenExpr& stage) {
  if (!program.schedule()) return true;
  const Plan& plan = program.schedule()->plan();
  const StagePlan& planned = plan.stages[*plan.id_of(stage)];
  return std::holds_alternative<Root>(planned.placement) && planned.layout.empty();
}

/// `program`, with `extra` as outputs after its own.
Program exposing(const Program& program, const std::vector<TenExpr>& extra) {
  std::vector<TenExpr> outputs = program.function().outputs();
  outputs.insert(outputs.end(), extra.begin(), extra.end());
  const Function function = with_outputs(program.function(), outputs);
  if (!program.schedule()) return function;
  Schedule schedule = *program.schedule();
  Plan& plan = schedule.plan();
  plan.function = function;
  for (const TenExpr& stage : extra) plan.stages[*plan.id_of(stage)].is_output = true;
  return schedule;
}

}  // namespace

std::string compare_with_reference(const Program& program, ArraySpan inputs, const Options& options,
                                   const std::vector<DimensionValue>& dimensions) {
  const Graph& graph = program.function().graph();
  // By the name of each tensor that was examined. The first word on a tensor stands: more outputs can change the
  // automatic schedule, and with it hide the fault.
  std::map<std::string, std::string> differences;
  const auto coarse = find_precisions(graph);
  const auto examine = [&](const Program& variant) {
    const std::vector<Array> got = jit(variant, options).run(inputs, {.dimensions = dimensions});
    const std::vector<Array> expected = evaluate(variant.function(), inputs, dimensions);
    for (std::size_t i = 0; i < got.size(); ++i) {
      const TenExpr output = variant.function().outputs()[i];
      differences.emplace(graph.name_of(output),
                          describe_difference(got[i], expected[i], coarse.at(output.node().get())));
    }
  };
  examine(program);
  if (std::ranges::all_of(differences, [](const auto& entry) { return entry.second.empty(); })) return "";

  const std::vector<TenExpr> stages = stages_of(program.function());
  std::vector<TenExpr> extra = stages;
  std::erase_if(extra, [&](const TenExpr& stage) {
    return differences.contains(graph.name_of(stage)) || !can_expose(program, stage);
  });
  if (!extra.empty()) examine(exposing(program, extra));

  std::vector<std::string> unseen;
  auto stage = stages.begin();
  for (;; ++stage) {
    const auto found = differences.find(graph.name_of(*stage));
    if (found == differences.end())
      unseen.push_back(graph.name_of(*stage));
    else if (!found->second.empty())
      break;
  }
  const std::string& name = graph.name_of(*stage);
  std::string report = fmt::format("stage {} of {} differs {}", name, graph.name, differences.at(name));
  if (!unseen.empty()) {
    report +=
        fmt::format("\n  note: the schedule hides the values of these earlier stages: {}", fmt::join(unseen, ", "));
  }
  return report;
}

}  // namespace tenloom
