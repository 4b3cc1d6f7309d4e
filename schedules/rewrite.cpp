#include "schedules/rewrite.hpp"

#include <unordered_map>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {

std::vector<Definition> definitions_of(const Function& function) {
  std::vector<Definition> definitions;
  for (const TenExpr& tensor : function.graph().tensors) {
    if (const auto* compute = tensor->as<Compute>()) definitions.push_back({tensor, compute->axes, compute->bodies});
  }
  return definitions;
}

Function rebuild(const Function& function, std::span<const Definition> definitions, const Rewrite& rewrite) {
  std::unordered_map<const TensorNode*, TenExpr> replaced;
  const auto current = [&](const TenExpr& tensor) {
    const auto found = replaced.find(tensor.node().get());
    return found == replaced.end() ? tensor : TenExpr(found->second.node(), tensor.component());
  };
  const auto retarget = [&](const Expr& expr, std::vector<Expr> operands) {
    const auto* read = expr->as<node::Read>();
    if (!read || !replaced.contains(read->tensor.node().get())) return with_operands(expr, std::move(operands));
    return make_expr(expr->type, node::Read{current(read->tensor)}, std::move(operands));
  };
  const auto may_change = [&](const Expr& expr) { return !replaced.empty() && !expr->index; };
  for (const auto& [original, axes, bodies] : definitions) {
    TenExpr stage = with_bodies(original, transform(bodies, retarget, may_change));
    if (rewrite) stage = rewrite(original, stage);
    if (!stage.same_as(original)) replaced.emplace(original.node().get(), stage);
  }
  std::vector<TenExpr> outputs;
  for (const TenExpr& output : function.outputs()) outputs.push_back(current(output));
  return with_outputs(function, outputs);
}

}  // namespace tenloom
