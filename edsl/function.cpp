#include <tenloom/edsl/function.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <tenloom/runtime/error.hpp>

#include "edsl/graph.hpp"

namespace tenloom {

Function::Function(const std::string& name, const std::vector<TenExpr>& inputs, const std::vector<TenExpr>& outputs)
    : Function(complete({.name = name, .inputs = inputs, .outputs = outputs})) {}

Function Function::overwriting(const TenExpr& output, const TenExpr& input) const {
  const auto position_in = [&](const std::vector<TenExpr>& tensors, const TenExpr& tensor, const char* role) {
    const auto found = std::ranges::find_if(tensors, [&](const TenExpr& other) { return other.same_as(tensor); });
    if (found == tensors.end()) throw Error(fmt::format("{} is not an {} of {}", tensor.name(), role, name()));
    return static_cast<int>(found - tensors.begin());
  };
  const int from = position_in(outputs(), output, "output");
  const int to = position_in(inputs(), input, "input");
  if (output.dtype() != input.dtype() || output.shape() != input.shape()) {
    throw Error(fmt::format("{} cannot overwrite {}", describe(output), describe(input)),
                "the types and shapes must be the same");
  }
  Graph graph = *graph_;
  const auto is_taken = [&](const auto& pair) { return pair.first == from || pair.second == to; };
  if (std::ranges::any_of(graph.overwrites, is_taken)) {
    throw Error(
        fmt::format("{} cannot overwrite {}: one of them is already paired with another", output.name(), input.name()));
  }
  graph.overwrites[from] = to;
  return Function(std::make_shared<const Graph>(std::move(graph)));
}

const std::string& Function::name() const { return graph_->name; }
const std::vector<TenExpr>& Function::inputs() const { return graph_->inputs; }
const std::vector<TenExpr>& Function::outputs() const { return graph_->outputs; }

std::vector<std::string> Function::dimensions() const {
  std::vector<std::string> names;
  for (const Var& dimension : graph_->dimensions) names.push_back(dimension.name());
  return names;
}

TenExpr Function::operator[](const std::string& name) const {
  std::vector<std::string> names;
  for (const TenExpr& tensor : graph_->tensors) {
    const std::vector<std::string>& own = graph_->names.at(tensor.node().get());
    if (const auto found = std::ranges::find(own, name); found != own.end())
      return TenExpr(tensor.node(), static_cast<int>(found - own.begin()));
    if (names.size() < 20) names.push_back(graph_->name_of(tensor));
  }
  throw Error(
      fmt::format("{} has no tensor named {}", graph_->name, name),
      fmt::format("it has {}{}", fmt::join(names, ", "), names.size() < graph_->tensors.size() ? " and more" : ""));
}

}  // namespace tenloom
