// Walks over the tensors of a graph.

#include "edsl/graph.hpp"

#include <unordered_set>

namespace tenloom {

std::vector<TenExpr> tensors_behind(std::span<const TenExpr> roots,
                                    const std::function<bool(const TenExpr&)>& is_leaf) {
  struct Visit {
    TenExpr tensor;
    bool producers_done;
  };
  std::vector<Visit> waiting;
  const auto visit_later = [&](std::span<const TenExpr> tensors) {
    for (auto tensor = tensors.rbegin(); tensor != tensors.rend(); ++tensor) waiting.push_back({*tensor, false});
  };
  std::unordered_set<const TensorNode*> seen;
  std::vector<TenExpr> order;
  for (visit_later(roots); !waiting.empty();) {
    const auto [tensor, producers_done] = waiting.back();
    waiting.pop_back();
    if (producers_done) order.emplace_back(tensor.node());
    if (producers_done || !seen.insert(tensor.node().get()).second) continue;
    waiting.push_back({tensor, true});
    if (is_leaf && is_leaf(tensor)) continue;
    visit_later(producers_of(*tensor.node()));
    if (const auto* control = tensor->as<Control>()) {
      for (const Region& region : control->regions) visit_later(region.parameters);
    }
  }
  return order;
}

std::unordered_map<TenExpr, int> count_uses(const Graph& graph) {
  std::unordered_map<TenExpr, int> uses;
  for (const TenExpr& output : graph.outputs) ++uses[output];
  for (const TenExpr& tensor : graph.tensors) {
    for (const TenExpr& producer : producers_of(*tensor.node())) ++uses[producer];
  }
  return uses;
}

}  // namespace tenloom
