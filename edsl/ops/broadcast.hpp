#pragma once

#include <optional>
#include <span>
#include <vector>

#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// The shape that `a` and `b` both stretch to, if any. They line up at their last axes. A missing axis or a constant
/// extent of 1 stretches, and other extents must have the same normal form.
std::optional<ShapeExpr> broadcast(const ShapeExpr& a, const ShapeExpr& b);

/// The indices in a tensor of shape `own` that lie under `point` when it is stretched to the shape `whole`.
std::vector<Expr> broadcast_indices(const ShapeExpr& own, const ShapeExpr& whole, std::span<const Expr> point);

/// The extents before the last two, along which a tensor is a batch of matrices.
ShapeExpr batch_of(const TenExpr& tensor);

/// What to tell a user whose shapes do not broadcast.
inline constexpr const char* broadcast_rule =
    "shapes line up at their last axes, and each pair of extents must be equal or include the constant 1";

}  // namespace tenloom
