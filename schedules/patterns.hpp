#pragma once

// The structures that have a fast path, found from expressions and never from names.

#include <optional>
#include <span>
#include <vector>

#include "edsl/axes.hpp"
#include "edsl/conditions.hpp"
#include "edsl/index/facts.hpp"
#include "edsl/nodes.hpp"

namespace tenloom {

/// The reduction whose loops a stage schedules: the first of the outer ones that depend on the most axes.
std::optional<Expr> main_reduction(std::span<const Expr> bodies);

/// A reduction's values, less any guard that skips points: `sum(select(k < n, v, 0))` is `v` where `k < n`.
struct Terms {
  std::vector<Expr> values;
  Conjunction where;
};
Terms terms_of(const Expr& reduction);

/// A term of a sum that the tile can do. Each `i32` factor stands for two of 16 bits, and gives two products.
Expr multiply_factors(const Expr& a, const Expr& b);

/// The two factors as `values`, if `reduction` is a sum of such terms.
std::optional<Terms> match_sum_of_products(const Expr& reduction);

/// A reduction that takes, for each value of a spatial axis, the terms up to that value or from it on.
struct Prefix {
  std::vector<Expr> values;  ///< Free of the spatial axis.
  bool is_reversed;
  bool is_exclusive;  ///< Whether the term at the value itself is left out.
};
std::optional<Prefix> match_prefix(const Expr& reduction, const Axis& axis);
/// The first of `axes` along which `reduction` is one.
std::optional<Axis> prefix_axis(const Expr& reduction, std::span<const Axis> axes);

/// A range of an axis in which a tree of selects takes one branch.
struct Piece {
  Range range;
  Expr value;
};
/// The pieces of `body` in rising order, of which there is one if it does not select by that axis.
std::vector<Piece> pieces_along(const Expr& body, const Axis& axis);

/// `value` where that is finite, and elsewhere `careful`, which has a reduction. That is expected to be rare, so the
/// reduction is none of the stage's loops, and runs only for a vector that needs it.
Expr repaired(const Expr& value, const Expr& careful);
bool is_repair(const Expr& expr);

/// One image axis of a sliding window: it is read at `position * stride + tap * dilation - padding`.
struct Window {
  int dimension;
  std::optional<Axis> tap;
  Index stride = 1;
  Index dilation = 1;
  Index padding;
};

/// A copy of an image's windows, with zeros outside it, whose output positions run along one axis in row-major order.
struct PatchCopy {
  Expr read;
  Index output_width;
  Window rows;
  Window columns;
};
std::optional<PatchCopy> match_patch_copy(std::span<const Axis> axes, const Expr& body, const Axis& position);

/// How far apart in row-major memory `read` lands for neighbouring values of `axis`, if that is fixed.
std::optional<Index> stride_along(const Expr& read, const Axis& axis, const Facts& facts);

}  // namespace tenloom
