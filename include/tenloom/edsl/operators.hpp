#pragma once

// The operator library. Each operator is an ordinary function that builds `compute` stages, and each documents the
// names by which a schedule finds those stages and their axes.
//
// Unless an operator says otherwise, a stage has the default axes: `i` and `j` up to rank 2, and else `i0`, `i1` and so
// on. Arithmetic on tensors makes one such stage, named as NumPy names the operation (`add`, `multiply`, `exp`), or
// else as arithmetic.hpp does (`min`, `max`, `select`, `cast`).

#include <cstdint>
#include <vector>

#include <tenloom/edsl/expr.hpp>
#include <tenloom/edsl/shape.hpp>
#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// `max(x, 0)` of numbers, so NaN stays NaN. On a tensor it makes the stage `relu`.
Expr relu(const Expr& x);
TenExpr relu(const TenExpr& x);

struct PadOptions {
  /// How many elements to add at each end: one size for each axis, or an empty list to add none. A size that is surely
  /// negative is refused; one that turns out negative only at the call crops.
  std::vector<DimExpr> before = {};
  std::vector<DimExpr> after = {};
  Expr value = 0;
};

/// `x` with a border of one value. Makes the stage `pad`.
TenExpr pad(const TenExpr& x, const PadOptions& options);

/// The matrix product, as in NumPy: a vector counts as a row on the left and as a column on the right, and axes before
/// the last two are a batch, which is broadcast. Integers of 8 or 16 bits are widened, and give `i32`.
///
/// Makes the stage `matmul`. Its axes are `b0`, `b1` and so on for the batch, `i` unless `a` is a vector, and `j`
/// unless `b` is; it sums over `k`.
TenExpr matmul(const TenExpr& a, const TenExpr& b);

/// An option for the two axes of an image: one number for both, or `{rows, columns}`.
struct PerAxis {
  PerAxis(std::int64_t both) : rows(both), columns(both) {}  // NOLINT(*-explicit-*)
  PerAxis(std::int64_t for_rows, std::int64_t for_columns) : rows(for_rows), columns(for_columns) {}

  std::int64_t rows;
  std::int64_t columns;
};

struct Conv2dOptions {
  PerAxis stride = 1;
  PerAxis padding = 0;   ///< How many zeros to add at both ends of an axis.
  PerAxis dilation = 1;  ///< The distance between the elements that a window takes.
  /// The input and output channels are cut into this many groups, and each output group sees only its input group.
  std::int64_t groups = 1;
};

/// The cross-correlation of images `[batch, in, rows, columns]` with weights `[out, in / groups, rows, columns]`,
/// giving `[batch, out, rows, columns]`. Integers of 8 or 16 bits are widened, and give `i32`.
///
/// Makes the stage `pad` if there is padding, and then `conv2d_nchw`. The axes of that are `n`, `o`, `y` and `x`; it
/// sums over the channel `c` of a group, and the row `r` and column `s` of a window.
TenExpr conv2d_nchw(const TenExpr& images, const TenExpr& weights, const Conv2dOptions& options = {});

}  // namespace tenloom
