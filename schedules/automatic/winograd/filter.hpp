#pragma once

#include "schedules/automatic/convolution.hpp"

namespace tenloom::winograd {

/// Where the transformed filter keeps its weights: in the order in which each task reads them.
struct FilterLayout {
  int size;            ///< The m of F(m, 3).
  std::int64_t block;  ///< The features of a task,
  std::int64_t panel;  ///< and of one call of the tile.

  ShapeExpr shape(const Convolution& convolution) const;
  std::vector<Expr> place(const Expr& a, const Expr& b, const Expr& k, const Expr& c) const;
};

/// Such a filter, transformed.
Array transform_constant_filter(const Convolution& convolution, const FilterLayout& layout);

}  // namespace tenloom::winograd
