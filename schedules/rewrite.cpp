#include "schedules/rewrite.hpp"

#include <unordered_map>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {

std::vector<Definition> definitions_of(const Function& function) {
  std::vector<Definition> definitions;
  for (const TenExpr& tensor : function.graph().tensors) {
    if (const auto* compute = tensor->as<Compute>())
      definitions.push_back({tensor, compute->axes, compute->bodies});
    else if (tensor->is_computed())
      definitions.push_back({.tensor = tensor, .operands = operands_of(*tensor.node())});
  }
  return definitions;
}

std::vector<TenExpr> producers_of(const Definition& definition) {
  std::vector<TenExpr> producers = definition.operands;
  for (const Expr& read : reads_in(definition.bodies)) producers.push_back(read->as<node::Read>()->tensor);
  return producers;
}

std::vector<Expr> replace_reduction(std::span<const Expr> bodies, const Expr& reduction,
                                    std::span<const Expr> results) {
  const auto rebuild = [&](const Expr& expr, std::vector<Expr> operands) {
    const auto* component = expr->as<node::Component>();
    return component && expr->operands[0].same_as(reduction) ? results[component->position]
                                                             : with_operands(expr, std::move(operands));
  };
  return transform(bodies, rebuild, [&](const Expr& expr) { return expr->has_reduction && !expr.same_as(reduction); });
}

TenExpr with_total(const TenExpr& stage, const Expr& reduction, const Expr& total) {
  return with_bodies(stage, replace_reduction(stage->as<Compute>()->bodies, reduction, {&total, 1}));
}

std::vector<Expr> elements_at(const TenExpr& tensor, const std::vector<Expr>& indices) {
  std::vector<Expr> elements;
  for (const TenExpr& component : components_of(tensor)) elements.push_back(component(indices));
  return elements;
}

std::vector<Expr> marked_speculative(std::span<const Expr> bodies) {
  return transform(bodies, [](const Expr& expr, std::vector<Expr> operands) {
    const auto* read = expr->as<node::Read>();
    return read ? make_expr(expr->type, node::Read{read->tensor, true}, std::move(operands))
                : with_operands(expr, std::move(operands));
  });
}

TenExpr replaced(const TenExpr& tensor, const Replacements& replacements) {
  const auto found = replacements.find(tensor.node().get());
  return found == replacements.end() ? tensor
                                     : TenExpr(found->second.node(), found->second.component() + tensor.component());
}

std::vector<Expr> retargeted(std::span<const Expr> bodies, const Replacements& replacements) {
  if (replacements.empty()) return {bodies.begin(), bodies.end()};
  const auto retarget = [&](const Expr& expr, std::vector<Expr> operands) {
    const auto* read = expr->as<node::Read>();
    if (!read || !replacements.contains(read->tensor.node().get())) return with_operands(expr, std::move(operands));
    return make_expr(expr->type, node::Read{replaced(read->tensor, replacements), read->speculative},
                     std::move(operands));
  };
  return transform(bodies, retarget, [](const Expr& expr) { return !expr->index; });
}

Function rebuild(const Function& function, std::span<const Definition> definitions, const Rewrite& rewrite) {
  Replacements replacements;
  for (const auto& [original, axes, bodies, operands] : definitions) {
    std::vector<TenExpr> now = operands;
    for (TenExpr& operand : now) operand = replaced(operand, replacements);
    const TenExpr stage =
        rewrite(original, original->as<Compute>() ? with_bodies(original, retargeted(bodies, replacements))
                                                  : with_operands(original, now));
    if (!stage.same_as(original)) replacements.emplace(original.node().get(), stage);
  }
  std::vector<TenExpr> outputs;
  for (const TenExpr& output : function.outputs()) outputs.push_back(replaced(output, replacements));
  return with_outputs(function, outputs);
}

}  // namespace tenloom
