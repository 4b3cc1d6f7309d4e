#pragma once

#include <optional>
#include <tenloom/edsl/tensor.hpp>
#include <vector>

namespace tenloom {

/// Of `differentiate`.
struct DifferentiateOptions {
  /// A tensor like `y`. With it, the result is the gradient of `sum(head * y)` for a fixed head, shaped like `x`.
  std::optional<TenExpr> head = {};
};

/// The derivative of `y` by `x`, shaped `y.shape() + x.shape()`; so for a scalar `y`, the gradient. Both must be
/// floats, and `x` may be any tensor that `y` is computed from. The result is an ordinary tensor expression.
///
/// Ties in `min` and `max` share the gradient, and the branch that a `select` does not take adds nothing to it.
TenExpr differentiate(const TenExpr& y, const TenExpr& x, const DifferentiateOptions& options = {});

/// The derivatives by each of `xs`, which share their work.
std::vector<TenExpr> differentiate(const TenExpr& y, const std::vector<TenExpr>& xs,
                                   const DifferentiateOptions& options = {});

}  // namespace tenloom
