#include <fmt/format.h>

#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/operators/linear.hpp>

#include "edsl/nodes.hpp"
#include "edsl/ops/broadcast.hpp"
#include "edsl/ops/contraction.hpp"
#include "edsl/ops/indexing.hpp"

namespace tenloom {

TenExpr matrix_product(const OperatorCall& call) {
  const TenExpr& a = call.operands[0];
  const TenExpr& b = call.operands[1];
  if (a.rank() == 0 || b.rank() == 0) call.refuse("it takes no scalars", "multiply by a scalar with *");
  const DType type = product_type(call);
  const bool has_rows = a.rank() > 1;
  const bool has_columns = b.rank() > 1;
  const DimExpr& depth = a.shape()[-1];
  if (const DimExpr& other = b.shape()[has_columns ? -2 : -1]; other != depth)
    call.refuse(fmt::format("the inner extents {} and {} differ", to_string(depth), to_string(other)));
  const std::optional<ShapeExpr> batch = broadcast(batch_of(a), batch_of(b));
  if (!batch) call.refuse("the batch axes do not broadcast", broadcast_rule);

  std::vector<DimExpr> extents(batch->begin(), batch->end());
  std::vector<std::string> names = numbered_names("b", batch->rank());
  const auto add_axis = [&](std::string name, const DimExpr& extent) {
    names.push_back(std::move(name));
    extents.push_back(extent);
  };
  if (has_rows) add_axis("i", a.shape()[-2]);
  if (has_columns) add_axis("j", b.shape()[-1]);

  const Axis k = reduce_axis("k", depth);
  return compute(call.name, extents, names, [&](const Indices& point) {
    Indices in_a = broadcast_indices(batch_of(a), *batch, point);
    Indices in_b = broadcast_indices(batch_of(b), *batch, point);
    if (has_rows) in_a.push_back(point[batch->rank()]);
    in_a.emplace_back(k);
    in_b.emplace_back(k);
    if (has_columns) in_b.push_back(point.back());
    return sum_of_products(a(in_a), b(in_b), {k}, type);
  });
}

TenExpr matmul(const TenExpr& a, const TenExpr& b) { return matrix_product({"matmul", {a, b}}); }

TenExpr dense(const TenExpr& x, const TenExpr& weights, const std::optional<TenExpr>& bias) {
  const OperatorCall call{"dense", {x, weights}};
  if (x.rank() == 0 || weights.rank() != 2 || x.shape()[-1] != weights.shape()[1])
    call.refuse("the shapes must be [..., in] and [out, in]");
  const DType type = product_type(call);
  const ShapeExpr out = {weights.shape()[0]};
  if (bias && (bias->dtype() != type || bias->shape() != out))
    call.refuse(fmt::format("the bias must be {}{}, but is {}", name_of(type), to_string(out), describe(*bias)));

  std::vector<std::string> names = numbered_names("b", x.rank() - 2);
  if (x.rank() > 1) names.emplace_back("i");
  names.emplace_back("j");
  const Axis k = reduce_axis("k", weights.shape()[1]);
  return compute(call.name, x.shape().slice(0, x.rank() - 1) + out, names, [&](const Indices& point) {
    const Expr& j = point.back();
    const Expr total = sum_of_products(x(with_index(point, x.rank() - 1, k)), weights(j, k), {k}, type);
    return bias ? total + (*bias)(j) : total;
  });
}

}  // namespace tenloom
