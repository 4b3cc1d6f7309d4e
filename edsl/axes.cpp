#include "edsl/axes.hpp"

namespace tenloom {

double estimate(const Index& size, double unknown) {
  return size.is_constant() ? static_cast<double>(size.constant()) : unknown;
}

double estimate_points(std::span<const Axis> axes, double unknown) {
  double points = 1;
  for (const Axis& axis : axes) points *= estimate(axis->range.extent(), unknown);
  return points;
}

Expr flat_offset(std::span<const Axis> axes) {
  std::vector<Index> offsets;
  for (const Axis& axis : axes) offsets.push_back(axis->var - axis->range.begin);
  return to_expr(row_major_offset(offsets, extents_of(axes)), axes);
}

std::vector<Expr> unravel(const Expr& offset, std::span<const Axis> axes) {
  std::vector<Expr> values;
  Expr rest = offset;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    const Expr digit = axis + 1 == axes.rend() ? rest : rest % axis->extent();
    values.insert(values.begin(), (*axis)->range.begin == 0 ? digit : digit + DimExpr((*axis)->range.begin));
    rest = rest / axis->extent();
  }
  return values;
}

std::pair<Axis, Expr> spatial_twin(const Axis& axis) {
  const Axis twin = make_axis(axis.name(), {0, axis->range.extent()}, false);
  return {twin, unravel(twin, {&axis, 1})[0]};
}

Facts facts_inside(std::span<const Axis> axes) {
  Facts facts;
  for (const Axis& axis : axes) facts.assume(axis->var, axis->range);
  return facts;
}

}  // namespace tenloom
