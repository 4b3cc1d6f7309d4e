#pragma once

#include <memory>
#include <string>
#include <vector>

#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

struct Graph;

/// A whole program: the tensors to compute, and the placeholders that a caller fills.
class Function {
 public:
  /// Every placeholder that the outputs depend on must be among `inputs`.
  Function(const std::string& name, const std::vector<TenExpr>& inputs, const std::vector<TenExpr>& outputs);
  explicit Function(std::shared_ptr<const Graph> graph) : graph_(std::move(graph)) {}

  const std::string& name() const;
  const std::vector<TenExpr>& inputs() const;
  const std::vector<TenExpr>& outputs() const;
  /// The names of its dimensions, in order of first appearance.
  std::vector<std::string> dimensions() const;
  /// The input, constant or stage of that name. Where names clash, the later tensors get `_2`, `_3` and so on.
  TenExpr operator[](const std::string& name) const;

  const Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<const Graph> graph_;
};

}  // namespace tenloom
