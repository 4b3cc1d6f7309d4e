#pragma once

// What the operators share of arithmetic on axes and indices.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// One index for each axis of a tensor.
using Indices = std::vector<Expr>;

/// The positions from `first` up to but not including `end`.
std::vector<int> axes_from(int first, int end);
bool is_among(int axis, std::span<const int> axes);
/// The positions below `rank` that are not among `axes`.
std::vector<int> other_axes(std::span<const int> axes, int rank);

/// The extents or the indices at these positions.
ShapeExpr pick(const ShapeExpr& shape, std::span<const int> axes);
Indices pick(const Indices& point, std::span<const int> axes);
ShapeExpr with_extent(const ShapeExpr& shape, int axis, const DimExpr& extent);
Indices with_index(Indices point, int axis, const Expr& index);

/// `stem` alone if `count` is 1, and otherwise `stem0`, `stem1` and so on.
std::vector<std::string> names_from(std::string_view stem, int count);
/// `stem0`, `stem1` and so on, for any count.
std::vector<std::string> numbered_names(std::string_view stem, int count);
/// An axis to reduce over for each extent: `k`, or `k0`, `k1` and so on.
std::vector<Axis> reduce_axes(const ShapeExpr& extents);

/// Arithmetic on an index that leaves out the steps that change nothing, so that stages print as one would write them.
Expr scaled(const Expr& index, const DimExpr& factor);
Expr shifted(const Expr& index, const DimExpr& offset);
Expr divided(const Expr& index, const DimExpr& divisor);

/// The indices of the element at a row-major `offset` in `shape`.
Indices point_at(const Expr& offset, const ShapeExpr& shape);

}  // namespace tenloom
