#include <fmt/format.h>

#include <algorithm>

#include <tenloom/edsl/operators.hpp>

#include "edsl/ops/broadcast.hpp"
#include "edsl/ops/contraction.hpp"

namespace tenloom {
namespace {

ShapeExpr batch_of(const TenExpr& tensor) { return tensor.shape().slice(0, std::max(tensor.rank() - 2, 0)); }

}  // namespace

TenExpr matmul(const TenExpr& a, const TenExpr& b) {
  const Contraction contraction{"matmul", a, b};
  if (a.rank() == 0 || b.rank() == 0) contraction.refuse("it takes no scalars", "multiply by a scalar with *");
  contraction.check_types();
  const bool has_rows = a.rank() > 1;
  const bool has_columns = b.rank() > 1;
  const DimExpr& depth = a.shape()[-1];
  if (const DimExpr& other = b.shape()[has_columns ? -2 : -1]; other != depth) {
    contraction.refuse(fmt::format("the inner extents {} and {} differ", to_string(depth), to_string(other)));
  }
  const std::optional<ShapeExpr> batch = broadcast(batch_of(a), batch_of(b));
  if (!batch) contraction.refuse("the batch axes do not broadcast", broadcast_rule);

  std::vector<DimExpr> extents;
  std::vector<std::string> names;
  const auto add_axis = [&](std::string name, const DimExpr& extent) {
    names.push_back(std::move(name));
    extents.push_back(extent);
  };
  for (const DimExpr& extent : *batch) add_axis(fmt::format("b{}", names.size()), extent);
  if (has_rows) add_axis("i", a.shape()[-2]);
  if (has_columns) add_axis("j", b.shape()[-1]);

  const Axis k = reduce_axis("k", depth);
  return compute("matmul", extents, names, [&](const std::vector<Expr>& point) {
    std::vector<Expr> in_a = broadcast_indices(batch_of(a), *batch, point);
    std::vector<Expr> in_b = broadcast_indices(batch_of(b), *batch, point);
    if (has_rows) in_a.push_back(point[batch->rank()]);
    in_a.emplace_back(k);
    in_b.emplace_back(k);
    if (has_columns) in_b.push_back(point.back());
    return contraction.element(in_a, in_b, {k});
  });
}

}  // namespace tenloom
