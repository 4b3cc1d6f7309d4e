#pragma once

// A contraction, seen as a batch of matrix products.

#include <array>
#include <optional>
#include <vector>

#include "edsl/nodes.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {

/// A point of a batch of products, in whatever terms.
struct ProductPoint {
  std::vector<Expr> batch;
  std::array<std::optional<Expr>, 2> positions;  ///< Along each side's run.
  std::vector<Expr> depth;
};

struct Product {
  /// A factor, with the neighbouring axes of the result that only it depends on. They are walked as one.
  struct Side {
    Expr factor;
    std::vector<Axis> run;
    /// Above 0 if the run is one axis, in groups of this size, and the other factor depends on which group it is in.
    std::int64_t group = 0;

    Index extent() const { return group > 0 ? group : product(extents_of(run)); }
    /// Whether it reads only constants.
    bool is_constant() const;
    /// The read, if any, in which an index adds a position along the run to a reduction axis.
    std::optional<Expr> sliding_window() const;
  };

  /// One index of the batch: an axis outside the runs, or the group of one that is a run.
  struct BatchIndex {
    Axis axis;
    std::int64_t group = 1;

    Index extent() const { return ceil_div(axis->range.extent(), group); }
  };

  Expr reduction;
  std::array<Side, 2> sides;
  std::vector<BatchIndex> batch;
  std::vector<Axis> depth;  ///< The reduction's axes, in the order in which they are best walked.

  /// The same product, with only the last axis left in each run.
  Product line_by_line() const;
  /// The point that the stage's own axes are at.
  ProductPoint own_point() const;
  /// One factor at a point, which needs only that side's position.
  Expr factor_at(int side, const ProductPoint& point) const;
};

/// The product that a stage's main reduction is, if it is one with at least two rows and two columns.
std::optional<Product> match_product(const Compute& compute);

/// Why a stage that sums products is no such product; empty if it is one, or sums none.
std::string why_no_product(const Compute& compute);

}  // namespace tenloom
