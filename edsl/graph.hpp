#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include <tenloom/detail/nodes.hpp>
#include <tenloom/edsl/function.hpp>

#include "edsl/nodes.hpp"
#include "runtime/signature.hpp"

namespace tenloom {

using detail::Graph;

/// What a Function knows of itself.
struct detail::Graph {
  std::string name;
  std::vector<TenExpr> inputs;
  std::vector<TenExpr> outputs;  ///< Distinct, and each computed.
  /// The first tensor of every node, each after those that it reads. The inputs come first.
  std::vector<TenExpr> tensors;
  std::unordered_map<const TensorNode*, std::vector<std::string>> names;  ///< Of each node's tensors. Distinct.
  std::vector<Var> dimensions;
  std::map<int, int> overwrites;  ///< The position of the input, by that of the output.
  /// What a call must meet: no extent is negative, and the reads that rely on the sizes are in bounds.
  std::vector<SizeCondition> conditions;

  const std::string& name_of(const TenExpr& tensor) const { return names.at(tensor.node().get())[tensor.component()]; }
};

/// The first tensor of each node that `roots` depend on, and of theirs, producers first. A control node also counts the
/// parameters of its regions. What a node that `is_leaf` depends on is left out.
std::vector<TenExpr> tensors_behind(std::span<const TenExpr> roots,
                                    const std::function<bool(const TenExpr&)>& is_leaf = {});

/// How many times each tensor is read, taken as an operand or returned. Tensors that never are have no entry.
std::unordered_map<TenExpr, int> count_uses(const Graph& graph);

/// Fills in a graph that has its name, inputs and outputs. Any dimensions that it has stay first,
/// and the tensors in `named` keep their names in preference to others.
Function complete(Graph graph, std::span<const TenExpr> named = {});

/// A function that stands for `original`, computed another way: it has the same dimensions and refuses the same calls.
Function with_outputs(const Function& original, const std::vector<TenExpr>& outputs);

/// All of a signature but its faults and its scratch, which depend on how the function is compiled.
Signature signature_of(const Function& function);
/// `size`, which mentions only `dimensions`, in the runtime's form.
Size to_size(const Index& size, std::span<const Var> dimensions);

}  // namespace tenloom
