#pragma once

// A window that slides over a tensor, and the reduction of what it covers.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "edsl/nodes.hpp"
#include "edsl/ops/indexing.hpp"
#include "edsl/ops/operator_call.hpp"

namespace tenloom {

/// How a window slides along one axis. The axis is first dilated, and then padded.
struct Slide {
  std::int64_t stride = 1;
  DimExpr before = 0;  ///< Padding, which crops if it is negative.
  DimExpr after = 0;
  std::int64_t window_dilation = 1;  ///< The distance between the elements that a window takes.
  std::int64_t input_dilation = 1;   ///< The distance at which the input's elements are set, with padding between.

  /// How far a window of that many elements reaches.
  DimExpr span(const DimExpr& window) const;
  /// At how many places such a window fits in an input of that extent. If that is negative only at the call, or a
  /// symbolic input that is dilated turns out empty, the call may be refused.
  DimExpr places(const DimExpr& extent, const DimExpr& window) const;
  /// Where `tap` of the window at `place` lies in the padded input.
  Expr index(const Expr& place, const Expr& tap) const;

  /// Refuses a stride or a dilation that is out of range.
  void check(const OperatorCall& call) const;
  /// Refuses a window that surely fits nowhere. It slides along `axis` of `rank` such axes.
  void check_fit(const OperatorCall& call, const DimExpr& extent, const DimExpr& window, int axis, int rank) const;
};

/// For that many sliding axes: the last of `z`, `y` and `x`, and of `q`, `r` and `s`; or past 3, `x0` and `r0` and so
/// on.
std::vector<std::string> place_names(int count);
std::vector<std::string> tap_names(int count);

/// A window over the last axes of a tensor, with an extent and a slide for each.
struct SlidingWindow {
  ShapeExpr extents;
  std::vector<Slide> slides;
};

/// The result at `point`, given the element under the window at `taps`, which it must reduce over.
using WindowRule = std::function<Expr(const Expr& element, const std::vector<Axis>& taps, const Indices& point)>;

/// The stage `name`, which has the result of `rule` for each place of the window. Any padding is the stage `pad`, and
/// holds `padding`. Axes before the window's are the last of `n` and `c`, or past 2 are `b0` and so on.
TenExpr reduce_window(const std::string& name, const TenExpr& x, const SlidingWindow& window, const Expr& padding,
                      const WindowRule& rule);

/// The same for a built-in reduction of one value, which keeps the type of `x` and pads with its identity. `argmin` and
/// `argmax` give a row-major offset in the window, which is that of padding only if no element is better.
TenExpr reduce_window(const std::string& name, const TenExpr& x, const SlidingWindow& window, Reducer::Kind kind);

}  // namespace tenloom
