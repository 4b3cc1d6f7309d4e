#include "edsl/ops/contraction.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <tenloom/edsl/arithmetic.hpp>

#include "edsl/ops/indexing.hpp"

namespace tenloom {
namespace {

/// One operand of `general_dot`, with its axes sorted by their parts.
struct DotOperand {
  DotOperand(const OperatorCall& call, const TenExpr& operand, const DotAxes& axes)
      : tensor(operand),
        batch(call.axes(axes.batch, operand.rank())),
        contracted(call.axes(axes.contracted, operand.rank())) {
    std::vector<int> paired = batch;
    paired.insert(paired.end(), contracted.begin(), contracted.end());
    free = other_axes(call.axes(paired, operand.rank()), operand.rank());
  }

  /// Its element at `point` of the result, among whose axes its free ones start at `first_free`.
  Expr at(const Indices& point, std::size_t first_free, const std::vector<Axis>& depth) const {
    Indices indices(tensor.rank(), 0);
    for (std::size_t i = 0; i < batch.size(); ++i) indices[batch[i]] = point[i];
    for (std::size_t i = 0; i < free.size(); ++i) indices[free[i]] = point[first_free + i];
    for (std::size_t i = 0; i < contracted.size(); ++i) indices[contracted[i]] = depth[i];
    return tensor(indices);
  }

  TenExpr tensor;
  std::vector<int> batch;
  std::vector<int> contracted;
  std::vector<int> free;
};

}  // namespace

DType product_type(const OperatorCall& call) {
  const auto holds_bytes = [](const TenExpr& operand) { return operand.dtype() == i8 || operand.dtype() == u8; };
  if (!std::ranges::all_of(call.operands, holds_bytes)) call.check_same_types();
  const DType type = call.operands[0].dtype();
  if (type == boolean) call.refuse("it takes numbers", "cast the operands to an integer or float type");
  return is_integer(type) && size_of(type) <= 2 ? i32 : type;
}

Expr sum_of_products(const Expr& a, const Expr& b, const std::vector<Axis>& axes, DType type) {
  const Expr term = cast(type, a) * cast(type, b);
  return axes.empty() ? term : sum(term, axes, type);
}

TenExpr general_dot(const std::string& name, const TenExpr& a, const DotAxes& of_a, const TenExpr& b,
                    const DotAxes& of_b, std::optional<DType> type) {
  const OperatorCall call{name, {a, b}};
  const DType result_type = type ? *type : product_type(call);
  const DotOperand left(call, a, of_a);
  const DotOperand right(call, b, of_b);
  const auto shared_extents = [&](std::string_view part, const std::vector<int>& in_a, const std::vector<int>& in_b) {
    ShapeExpr extents = pick(a.shape(), in_a);
    if (const ShapeExpr others = pick(b.shape(), in_b); others != extents)
      call.refuse(fmt::format("the {} extents {} and {} differ", part, to_string(extents), to_string(others)));
    return extents;
  };
  const ShapeExpr batch = shared_extents("batch", left.batch, right.batch);
  const std::vector<Axis> depth = reduce_axes(shared_extents("contracted", left.contracted, right.contracted));
  const ShapeExpr rows = pick(a.shape(), left.free);
  const ShapeExpr columns = pick(b.shape(), right.free);

  std::vector<std::string> names = numbered_names("b", batch.rank());
  std::ranges::copy(names_from("i", rows.rank()), std::back_inserter(names));
  std::ranges::copy(names_from("j", columns.rank()), std::back_inserter(names));
  return compute(name, batch + rows + columns, names, [&](const Indices& point) {
    return sum_of_products(left.at(point, batch.rank(), depth), right.at(point, batch.rank() + rows.rank(), depth),
                           depth, result_type);
  });
}

}  // namespace tenloom
