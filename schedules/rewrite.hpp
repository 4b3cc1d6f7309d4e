#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include <tenloom/edsl/function.hpp>

#include "edsl/nodes.hpp"

namespace tenloom {

/// A computed node in a form that can be edited. Other stages go on reading it as `tensor`.
struct Definition {
  TenExpr tensor;
  std::vector<Axis> axes;
  std::vector<Expr> bodies;
  std::vector<TenExpr> operands;  ///< What a scatter or a control node takes whole.
};

/// The computed nodes of a function, producers first.
std::vector<Definition> definitions_of(const Function& function);

/// What a definition is made from, once for each use.
std::vector<TenExpr> producers_of(const Definition& definition);

/// What stands for `original`, given a `stage` that has its definition and reads the rewritten producers.
using Rewrite = std::function<TenExpr(const TenExpr& original, const TenExpr& stage)>;

/// `function` with these definitions, each passed through `rewrite`.
Function rebuild(const Function& function, std::span<const Definition> definitions, const Rewrite& rewrite);

/// `bodies` with `results` in place of the components of `reduction`.
std::vector<Expr> replace_reduction(std::span<const Expr> bodies, const Expr& reduction, std::span<const Expr> results);
/// `stage` with `total` in place of a reduction of one value.
TenExpr with_total(const TenExpr& stage, const Expr& reduction, const Expr& total);

/// A read of each of the tensors of a node, at the same indices.
std::vector<Expr> elements_at(const TenExpr& tensor, const std::vector<Expr>& indices);

/// `bodies` for use at points where they may be out of bounds and are not needed.
std::vector<Expr> marked_speculative(std::span<const Expr> bodies);

/// What has become of some nodes.
using Replacements = std::unordered_map<const TensorNode*, TenExpr>;
TenExpr replaced(const TenExpr& tensor, const Replacements& replacements);
/// `bodies` with reads of the replacements.
std::vector<Expr> retargeted(std::span<const Expr> bodies, const Replacements& replacements);

}  // namespace tenloom
