#pragma once

#include <span>

#include "edsl/gradients/adjoints.hpp"

namespace tenloom::gradients {

/// Conditions that must all hold, each of which may rely on those before it to read in bounds.
using Path = std::vector<Expr>;

Expr all_of(std::span<const Expr> path);

/// What one read adds to the adjoint of its tensor: `value`, at each point of `domain` at which `path` holds.
struct Contribution {
  std::vector<Axis> domain;
  Expr read;
  Path path;
  Expr value;
  /// Where the stage's own adjoint is one of its holes, if it has any.
  std::optional<Expr> is_hole;
};

/// The contribution as a tensor: a sum over the points that read each element, or where those cannot be worked out, a
/// scatter.
Adjoint adjoint_from(const Contribution& contribution);

}  // namespace tenloom::gradients
