#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include <tenloom/edsl/function.hpp>

#include "edsl/nodes.hpp"
#include "runtime/signature.hpp"

namespace tenloom {

/// What a Function knows of itself.
struct Graph {
  std::string name;
  std::vector<TenExpr> inputs;
  std::vector<TenExpr> outputs;  ///< Distinct, and each made by `compute`.
  /// The first tensor of every node, each after those that it reads. The inputs come first.
  std::vector<TenExpr> tensors;
  std::unordered_map<const TensorNode*, std::string> names;  ///< Distinct.
  std::vector<Var> dimensions;
  /// What a call must meet: no extent is negative, and the reads that rely on the sizes are in bounds.
  std::vector<SizeCondition> conditions;

  const std::string& name_of(const TenExpr& tensor) const { return names.at(tensor.node().get()); }
};

/// A function that stands for `original`, computed another way: it has the same dimensions and refuses the same calls.
Function with_outputs(const Function& original, const std::vector<TenExpr>& outputs);

/// `stage` with other bodies over the same axes; `stage` itself if they are the same.
TenExpr with_bodies(const TenExpr& stage, std::vector<Expr> bodies);

/// All of a signature but its faults and its scratch, which depend on how the function is compiled.
Signature signature_of(const Function& function);
/// `size`, which mentions only `dimensions`, in the runtime's form.
Size to_size(const Index& size, std::span<const Var> dimensions);

}  // namespace tenloom
