#pragma once

#include <span>

#include "edsl/gradients/reads.hpp"

namespace tenloom::gradients {

/// The adjoint of one expression of a stage, where `path` holds.
struct Seed {
  Expr root;
  Expr adjoint;
  Path path = {};
  std::optional<Expr> stored = {};  ///< A read that gives the root's value, if there is one.
};

/// Follows the chain rule from `seeds`, which have no reductions, to their reads, at each point of `domain`.
void pull_back_expressions(std::span<const Seed> seeds, const std::vector<Axis>& domain,
                           const std::optional<Expr>& is_hole, Adjoints& adjoints);

}  // namespace tenloom::gradients
