// Makes a Function of inputs and outputs: lists and names its tensors, and finds what a call's sizes must meet.

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tenloom/runtime/error.hpp>
#include <unordered_set>

#include "edsl/control.hpp"
#include "edsl/graph.hpp"
#include "edsl/index/facts.hpp"
#include "edsl/names.hpp"
#include "edsl/overflow.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {
namespace {

constexpr std::size_t most_dimensions = 1024;

/// An output needs memory of its own, so one that is an input, a constant or an earlier output becomes a copy.
std::vector<TenExpr> distinct_stages(const std::vector<TenExpr>& outputs) {
  std::set<std::pair<const TensorNode*, int>> seen;
  std::vector<TenExpr> stages;
  for (const TenExpr& output : outputs) {
    const bool is_new = output->is_computed() && seen.emplace(output.node().get(), output.component()).second;
    stages.push_back(is_new ? output : compute(output.name() + "_copy", output.shape(), {}, output));
  }
  return stages;
}

void list_tensors(Graph& graph) {
  std::unordered_set<const TensorNode*> seen;
  for (const TenExpr& input : graph.inputs) {
    if (!input->as<Placeholder>()) {
      throw Error(fmt::format("input {} of {} is not a placeholder", input.name(), graph.name));
    }
    seen.insert(input.node().get());
    graph.tensors.push_back(input);
  }
  for (const TenExpr& tensor : tensors_behind(graph.outputs)) {
    if (seen.contains(tensor.node().get())) continue;
    if (tensor->as<Placeholder>()) {
      throw Error(fmt::format("{} depends on {}, which is not among its inputs", graph.name, describe(tensor)));
    }
    graph.tensors.push_back(tensor);
  }
}

void check_regions(const Graph& graph) {
  for (const TenExpr& output : graph.outputs) {
    if (output->region() == 0) continue;
    throw Error(fmt::format("{} depends on a tensor that exists only inside a loop or a branch", describe(output)),
                "return that tensor from the body, and use what the loop or branch gives");
  }
  std::unordered_map<RegionId, int> depths = {{0, 0}};
  for (auto tensor = graph.tensors.rbegin(); tensor != graph.tensors.rend(); ++tensor) {
    const auto* control = (*tensor)->as<Control>();
    if (!control) continue;
    const int depth = depths[(*tensor)->region()] + 1;
    if (depth > deepest_region) throw Error(fmt::format("loops and branches nest more than {} deep", deepest_region));
    for (const Region& region : control->regions) depths[region.id] = depth;
  }
}

/// Inputs and outputs have first claim on their names, and a name that was asked for goes before any that is made up.
void name_tensors(Graph& graph, std::span<const TenExpr> preferred) {
  UniqueNames names;
  for (const TenExpr& tensor : graph.tensors) graph.names[tensor.node().get()].resize(tensor->names.size());
  for (const TenExpr& input : graph.inputs) {
    if (names.contains(input.name())) throw Error(fmt::format("{} has two inputs named {}", graph.name, input.name()));
    graph.names[input.node().get()] = {names.take(input.name())};
  }
  for (const bool may_rename : {false, true}) {
    for (const std::span<const TenExpr> tensors : {{graph.outputs}, preferred, {graph.tensors}}) {
      for (const TenExpr& tensor : tensors) {
        const auto given = graph.names.find(tensor.node().get());
        for (std::size_t i = 0; given != graph.names.end() && i < tensor->names.size(); ++i) {
          if (given->second[i].empty() && (may_rename || !names.contains(tensor->names[i])))
            given->second[i] = names.take(tensor->names[i]);
        }
      }
    }
  }
}

/// Gathers the dimensions, and the conditions on them.
class SizeSurvey {
 public:
  explicit SizeSurvey(Graph& graph) : graph_(graph) {
    for (const SizeCondition& condition : graph.conditions) known_.insert(condition.any_of);
  }

  void add_shape(const TenExpr& tensor) {
    for (const DimExpr& extent : tensor.shape()) add_extent(extent.index(), graph_.name_of(tensor));
    if (const auto* control = tensor->as<Control>())
      add_extent(control->length, "the scan that gives " + graph_.name_of(tensor));
  }

  void add_definition(std::span<const Expr> bodies) {
    for (const Expr& expr : post_order(bodies)) {
      if (const auto* size = expr->as<node::SizeValue>()) add_dimensions(size->size);
      if (const auto condition = expr->index ? overflow_condition(expr) : std::nullopt) add_condition(*condition);
      if (const auto* reduce = expr->as<node::Reduce>()) {
        for (const std::vector<Expr>* parts : {&reduce->reducer->identities, &reduce->reducer->combine}) {
          if (reduce->reducer->kind == Reducer::Kind::custom) add_definition(*parts);
        }
        for (const Axis& axis : reduce->axes) {
          add_dimensions(axis->range.begin);
          add_extent(axis->range.extent(), "axis " + axis.name());
        }
      }
    }
  }

  void add_condition(const SizeCondition& condition) {
    if (known_.insert(condition.any_of).second) graph_.conditions.push_back(condition);
  }

 private:
  void add_dimensions(const Index& size) {
    for (const Var& dimension : variables_of(size)) {
      if (std::ranges::find(graph_.dimensions, dimension) == graph_.dimensions.end())
        graph_.dimensions.push_back(dimension);
      if (graph_.dimensions.size() > most_dimensions) {
        throw Error(fmt::format("{} has more than the limit of {} named dimensions", graph_.name, most_dimensions));
      }
    }
  }

  void add_extent(const Index& extent, const std::string& owner) {
    add_dimensions(extent);
    if (known_.contains({extent}) || Facts().proves(extent)) return;
    add_condition({{extent}, fmt::format("the extent {} of {} is negative", to_string(extent), owner)});
  }

  Graph& graph_;
  std::set<std::vector<Index>> known_;
};

}  // namespace

Function complete(Graph graph, std::span<const TenExpr> named) {
  if (graph.name.empty()) throw Error("a function needs a name");
  if (graph.outputs.empty()) throw Error(fmt::format("{} has no outputs", graph.name));
  graph.outputs = distinct_stages(graph.outputs);
  list_tensors(graph);
  check_regions(graph);
  name_tensors(graph, named);
  SizeSurvey survey(graph);
  for (const std::vector<TenExpr>* tensors : {&graph.inputs, &graph.outputs, &graph.tensors}) {
    for (const TenExpr& tensor : *tensors) survey.add_shape(tensor);
  }
  for (const TenExpr& tensor : graph.tensors) {
    if (const auto* compute = tensor->as<Compute>()) {
      survey.add_definition(compute->bodies);
      for (const SizeCondition& condition : compute->safety.conditions) survey.add_condition(condition);
    }
  }
  for (const Var& dimension : graph.dimensions) survey.add_condition(limit_of(dimension));
  return Function(std::make_shared<const Graph>(std::move(graph)));
}

Function with_outputs(const Function& original, const std::vector<TenExpr>& outputs) {
  const Graph& graph = original.graph();
  if (std::ranges::equal(outputs, graph.outputs, &TenExpr::same_as)) return original;
  return complete({.name = graph.name,
                   .inputs = graph.inputs,
                   .outputs = outputs,
                   .dimensions = graph.dimensions,
                   .overwrites = graph.overwrites,
                   .conditions = graph.conditions});
}

}  // namespace tenloom
