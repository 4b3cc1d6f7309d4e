#include <fmt/format.h>

#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/operators/movement.hpp>

#include "edsl/ops/indexing.hpp"
#include "edsl/ops/operator_call.hpp"

namespace tenloom {
namespace {

/// One tensor's share of the joined axis: where that starts, and the tensor's element.
struct Share {
  DimExpr start;
  Expr element;
};

/// Halving keeps the guards of each read few, so that they can all be used to prove it in bounds.
Expr element_at(const Expr& index, std::span<const Share> shares) {
  if (shares.size() == 1) return shares[0].element;
  const std::size_t half = shares.size() / 2;
  return select(index < shares[half].start, element_at(index, shares.first(half)),
                element_at(index, shares.subspan(half)));
}

const TenExpr& first_of(const OperatorCall& call) {
  if (call.operands.empty()) call.refuse("it needs at least one tensor");
  call.check_same_types();
  return call.operands[0];
}

}  // namespace

TenExpr concatenate(const std::vector<TenExpr>& tensors, int axis) {
  const OperatorCall call{"concatenate", tensors};
  const TenExpr& first = first_of(call);
  axis = call.axis(axis, first.rank());
  DimExpr total = 0;
  for (const TenExpr& tensor : tensors) {
    if (tensor.rank() != first.rank() || with_extent(tensor.shape(), axis, 0) != with_extent(first.shape(), axis, 0)) {
      call.refuse(fmt::format("the shapes {} and {} may differ only along axis {}", to_string(first.shape()),
                              to_string(tensor.shape()), axis));
    }
    total = total + tensor.shape()[axis];
  }
  return compute(call.name, with_extent(first.shape(), axis, total), {}, [&](const Indices& point) {
    std::vector<Share> shares;
    DimExpr start = 0;
    for (const TenExpr& tensor : tensors) {
      if (tensor.shape()[axis] == 0) continue;
      shares.push_back({start, tensor(with_index(point, axis, shifted(point[axis], 0 - start)))});
      start = start + tensor.shape()[axis];
    }
    return shares.empty() ? first(point) : element_at(point[axis], shares);
  });
}

TenExpr stack(const std::vector<TenExpr>& tensors, int axis) {
  const OperatorCall call{"stack", tensors};
  const ShapeExpr& each = first_of(call).shape();
  axis = call.axis(axis, each.rank() + 1);
  for (const TenExpr& tensor : tensors) {
    if (tensor.shape() != each)
      call.refuse(fmt::format("the shapes {} and {} differ", to_string(each), to_string(tensor.shape())));
  }
  const ShapeExpr shape = each.slice(0, axis) + ShapeExpr{tensors.size()} + each.slice(axis, each.rank());
  return compute(call.name, shape, {}, [&](const Indices& point) {
    Indices inside = point;
    inside.erase(inside.begin() + axis);
    std::vector<Share> shares;
    for (const TenExpr& tensor : tensors) shares.push_back({shares.size(), tensor(inside)});
    return element_at(point[axis], shares);
  });
}

}  // namespace tenloom
