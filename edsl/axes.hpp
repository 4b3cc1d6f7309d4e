#pragma once

// Ways to count and to walk the points of some axes.

#include <span>
#include <utility>

#include "edsl/index/facts.hpp"
#include "edsl/nodes.hpp"

namespace tenloom {

/// The value of a size for estimates. One that is known only at the call counts as `unknown`.
double estimate(const Index& size, double unknown = 256);
double estimate_points(std::span<const Axis> axes, double unknown = 256);

/// The row-major offset of the present point of `axes`, and the values of `axes` at an offset.
Expr flat_offset(std::span<const Axis> axes);
std::vector<Expr> unravel(const Expr& offset, std::span<const Axis> axes);

/// A spatial axis with the name and the extent of `axis`, and what `axis` is in terms of it.
std::pair<Axis, Expr> spatial_twin(const Axis& axis);

/// The facts that hold at every point of `axes`.
Facts facts_inside(std::span<const Axis> axes);

}  // namespace tenloom
