#pragma once

#include <memory>
#include <string>
#include <vector>

#include <tenloom/detail/nodes.hpp>
#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// A whole program: the tensors to compute, and the placeholders that a caller fills.
class Function {
 public:
  /// Every placeholder that the outputs depend on must be among `inputs`.
  Function(const std::string& name, const std::vector<TenExpr>& inputs, const std::vector<TenExpr>& outputs);
  explicit Function(std::shared_ptr<const detail::Graph> graph) : graph_(std::move(graph)) {}

  /// This function, except that a call may pass one array as both `input` and `output`, to update it in place. The
  /// result is as if all reads came first.
  Function overwriting(const TenExpr& output, const TenExpr& input) const;

  /// What it was made from. An output that is an input, or is listed twice, has become a copy.
  const std::string& name() const;
  const std::vector<TenExpr>& inputs() const;
  const std::vector<TenExpr>& outputs() const;
  /// The names of its dimensions, in order of first appearance.
  std::vector<std::string> dimensions() const;
  /// The input, constant or stage of that name. Where names clash, the later tensors get `_2`, `_3` and so on.
  TenExpr operator[](const std::string& name) const;

  const detail::Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<const detail::Graph> graph_;
};

/// Whether two functions are the same in all but the names of their axes, and the way that they spell indices.
bool operator==(const Function& a, const Function& b);

/// The tensors and what reads what, for Graphviz.
std::string to_dot(const Function& function);

}  // namespace tenloom
