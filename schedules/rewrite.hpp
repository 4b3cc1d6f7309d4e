#pragma once

#include <functional>
#include <span>
#include <vector>

#include <tenloom/edsl/function.hpp>

#include "edsl/nodes.hpp"

namespace tenloom {

/// A compute in a form that can be edited. Other stages go on reading it as `tensor`.
struct Definition {
  TenExpr tensor;
  std::vector<Axis> axes;
  std::vector<Expr> bodies;
};

/// The computes of a function, producers first.
std::vector<Definition> definitions_of(const Function& function);

/// What stands for `original`, given a `stage` that has its definition and reads the rewritten producers.
using Rewrite = std::function<TenExpr(const TenExpr& original, const TenExpr& stage)>;

/// `function` with these definitions, each passed through `rewrite` if there is one.
Function rebuild(const Function& function, std::span<const Definition> definitions, const Rewrite& rewrite = {});

}  // namespace tenloom
