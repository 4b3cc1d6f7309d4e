#include "edsl/ops/indexing.hpp"
#include "edsl/ops/sizes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <tenloom/edsl/arithmetic.hpp>

namespace tenloom {

std::vector<int> axes_from(int first, int end) {
  std::vector<int> axes;
  for (int axis = first; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

bool is_among(int axis, std::span<const int> axes) { return std::ranges::find(axes, axis) != axes.end(); }

std::vector<int> other_axes(std::span<const int> axes, int rank) {
  std::vector<int> others = axes_from(0, rank);
  std::erase_if(others, [&](int axis) { return is_among(axis, axes); });
  return others;
}

ShapeExpr pick(const ShapeExpr& shape, std::span<const int> axes) {
  std::vector<DimExpr> extents;
  for (const int axis : axes) extents.push_back(shape[axis]);
  return extents;
}

Indices pick(const Indices& point, std::span<const int> axes) {
  Indices indices;
  for (const int axis : axes) indices.push_back(point[axis]);
  return indices;
}

ShapeExpr with_extent(const ShapeExpr& shape, int axis, const DimExpr& extent) {
  return shape.slice(0, axis) + ShapeExpr{extent} + shape.slice(axis + 1, shape.rank());
}

Indices with_index(Indices point, int axis, const Expr& index) {
  point[axis] = index;
  return point;
}

std::vector<std::string> names_from(std::string_view stem, int count) {
  return count == 1 ? std::vector{std::string(stem)} : numbered_names(stem, count);
}

std::vector<std::string> numbered_names(std::string_view stem, int count) {
  std::vector<std::string> names;
  for (int number = 0; number < count; ++number) names.push_back(fmt::format("{}{}", stem, number));
  return names;
}

std::vector<Axis> reduce_axes(const ShapeExpr& extents) {
  std::vector<Axis> axes;
  for (const std::string& name : names_from("k", extents.rank()))
    axes.push_back(reduce_axis(name, extents[static_cast<int>(axes.size())]));
  return axes;
}

Expr scaled(const Expr& index, const DimExpr& factor) { return factor == 1 ? index : index * factor; }

Expr shifted(const Expr& index, const DimExpr& offset) {
  return offset == 0 ? index : is_surely_negative(offset) ? index - (0 - offset) : index + offset;
}

Expr divided(const Expr& index, const DimExpr& divisor) { return divisor == 1 ? index : index / divisor; }

Indices point_at(const Expr& offset, const ShapeExpr& shape) {
  Indices point;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const Expr steps = divided(offset, shape.slice(axis + 1, shape.rank()).size());
    point.push_back(axis == 0 ? steps : steps % shape[axis]);
  }
  return point;
}

}  // namespace tenloom
