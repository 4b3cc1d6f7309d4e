#include "edsl/ops/broadcast.hpp"

#include <algorithm>

namespace tenloom {

std::optional<ShapeExpr> broadcast(const ShapeExpr& a, const ShapeExpr& b) {
  std::vector<DimExpr> extents;
  for (int axis = -std::max(a.rank(), b.rank()); axis < 0; ++axis) {
    const DimExpr left = -axis <= a.rank() ? a[axis] : 1;
    const DimExpr right = -axis <= b.rank() ? b[axis] : 1;
    if (left != right && left != 1 && right != 1) return std::nullopt;
    extents.push_back(left == 1 ? right : left);
  }
  return extents;
}

std::vector<Expr> broadcast_indices(const ShapeExpr& own, const ShapeExpr& whole, std::span<const Expr> point) {
  std::vector<Expr> indices;
  for (int axis = -own.rank(); axis < 0; ++axis) {
    indices.push_back(own[axis] == whole[axis] ? point[whole.rank() + axis] : Expr(0));
  }
  return indices;
}

ShapeExpr batch_of(const TenExpr& tensor) { return tensor.shape().slice(0, std::max(tensor.rank() - 2, 0)); }

}  // namespace tenloom
