#include <fmt/format.h>

#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/operators/movement.hpp>

#include "edsl/ops/floats.hpp"
#include "edsl/ops/indexing.hpp"
#include "edsl/ops/operator_call.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom {
namespace {

/// The ratio of two sizes. It is constant if one is a constant multiple of the other, as `2 * n` is of `n`.
struct Ratio {
  DimExpr from;
  DimExpr to;
};

Ratio ratio_of(const DimExpr& from, const DimExpr& to) {
  if (const std::optional<DimExpr> factor = exact_quotient(to, from); factor && *factor != 0) return {1, *factor};
  if (const std::optional<DimExpr> factor = exact_quotient(from, to)) return {*factor, 1};
  return {from, to};
}

TenExpr resize_nearest(const TenExpr& x, const ShapeExpr& shape) {
  return compute("resize", shape, {}, [&](Indices point) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (shape[axis] == x.shape()[axis]) continue;
      const auto [from, to] = ratio_of(x.shape()[axis], shape[axis]);
      point[axis] = divided(scaled(point[axis], from), to);
    }
    return x(point);
  });
}

/// Each place in `x` is kept as an exact fraction, so the choice of neighbours does not depend on rounding.
TenExpr interpolate(const std::string& name, const TenExpr& x, int axis, const DimExpr& extent, bool align_corners) {
  const DimExpr last = x.shape()[axis] - 1;
  const Ratio ratio = align_corners ? Ratio{max(last, 0), max(extent - 1, 1)} : ratio_of(x.shape()[axis], extent);
  const DimExpr denominator = align_corners ? ratio.to : 2 * ratio.to;
  return compute(name, with_extent(x.shape(), axis, extent), {}, [&](const Indices& point) {
    const Expr numerator = align_corners ? scaled(point[axis], ratio.from)
                                         : max(shifted(point[axis] * (2 * ratio.from), ratio.from - ratio.to), 0);
    const Expr below = divided(numerator, denominator);
    const auto at = [&](const Expr& index) { return x(with_index(point, axis, min(index, last))); };
    const DType type = counting_type(x.dtype());
    const Expr weight = cast(x.dtype(), cast(type, numerator % denominator) / cast(type, denominator));
    return (1 - weight) * at(below) + weight * at(below + 1);
  });
}

}  // namespace

TenExpr resize(const TenExpr& x, const ShapeExpr& size, const ResizeOptions& options) {
  const OperatorCall call{"resize", {x}};
  if (size.rank() == 0 || size.rank() > x.rank())
    call.refuse(fmt::format("the size must give the extents of some of the last axes, but is {}", to_string(size)));
  call.check_extents("the size", size);
  const ShapeExpr shape = x.shape().slice(0, x.rank() - size.rank()) + size;
  std::vector<int> changed;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] == x.shape()[axis]) continue;
    if (x.shape()[axis] == 0) call.refuse(fmt::format("axis {} is empty, so there is nothing to stretch", axis));
    changed.push_back(axis);
  }
  if (options.mode == ResizeMode::linear)
    call.check_floats();
  else if (options.align_corners)
    call.refuse("align_corners is only for the linear mode");
  if (options.mode == ResizeMode::nearest || changed.empty()) return resize_nearest(x, shape);

  TenExpr result = x;
  for (const int axis : changed) {
    const std::string name = axis == changed.back() ? call.name : call.stage(fmt::format("axis{}", axis));
    result = interpolate(name, result, axis, shape[axis], options.align_corners);
  }
  return result;
}

}  // namespace tenloom
