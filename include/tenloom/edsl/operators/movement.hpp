#pragma once

// Operators that rearrange, pick or repeat the elements of tensors.

#include <concepts>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include <tenloom/edsl/operators/options.hpp>
#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// The same elements in row-major order. One extent may be -1, which stands for what is left. The numbers of elements
/// must agree for all values of the dimensions.
TenExpr reshape(const TenExpr& x, const ShapeExpr& shape);
/// A matrix that keeps axis 0, and joins the rest.
TenExpr flatten(const TenExpr& x);
/// `x` without these axes, whose extents must be the constant 1. By default, without all such.
TenExpr squeeze(const TenExpr& x, const AxisList& axis = {});
/// `x` with new axes of extent 1, at these positions of the result.
TenExpr expand_dims(const TenExpr& x, const AxisList& axis);
/// `x` repeated along new first axes, and along those whose extent is the constant 1.
TenExpr broadcast_to(const TenExpr& x, const ShapeExpr& shape);

/// Axis `i` of the result is axis `axes[i]` of `x`.
TenExpr permute(const TenExpr& x, const std::vector<int>& axes);
/// The same, but by default it reverses the order of the axes.
TenExpr transpose(const TenExpr& x, const AxisList& axes = {});
/// `x` with two axes exchanged.
TenExpr swapaxes(const TenExpr& x, int first, int second);
/// `x` backwards along these axes; by default, along all.
TenExpr flip(const TenExpr& x, const AxisList& axis = {});

/// Each list is empty, or has one entry for each axis that is sliced. `std::nullopt` is Python's `None`.
struct SliceOptions {
  std::vector<std::optional<DimExpr>> start = {};
  std::vector<std::optional<DimExpr>> stop = {};
  std::vector<std::int64_t> step = {};
  AxisList axis = {};  ///< By default, the first ones.
};

/// Python's `x[start:stop:step, ...]`: a negative bound counts from the end, and bounds are clamped.
TenExpr slice(const TenExpr& x, const SliceOptions& options);

/// The slices of `x` before, between and after `points`.
std::vector<TenExpr> split(const TenExpr& x, const std::vector<DimExpr>& points, int axis = 0);

namespace detail {
std::vector<TenExpr> split_evenly(const TenExpr& x, std::int64_t parts, int axis);
}

/// That many equal slices. This is a template so that `{4}` is a list of points.
template <std::integral Count>
std::vector<TenExpr> split(const TenExpr& x, Count parts, int axis = 0) {
  return detail::split_evenly(x, static_cast<std::int64_t>(parts), axis);
}

/// Tensors one after another along an axis that they have, or along a new one.
TenExpr concatenate(const std::vector<TenExpr>& tensors, int axis = 0);
TenExpr stack(const std::vector<TenExpr>& tensors, int axis = 0);

/// What lies round `1 2 3`: `value`; `1 1 | 1 2 3 | 3 3`; `3 2 | 1 2 3 | 2 1`; or `2 3 | 1 2 3 | 1 2`.
enum class PadMode : std::uint8_t { constant, edge, reflect, wrap };

/// Of `pad`.
struct PadOptions {
  /// How many elements to add at each end: one size for each axis, or an empty list to add none. A size that is surely
  /// negative is refused; one that turns out negative only at the call crops.
  std::vector<DimExpr> before = {};
  std::vector<DimExpr> after = {};
  std::optional<Expr> value = {};  ///< Only for a constant border. By default, 0.
  PadMode mode = PadMode::constant;
};

/// `x` with a border, which may be wider than `x` itself.
TenExpr pad(const TenExpr& x, const PadOptions& options);

/// `x` with `axis` replaced by the axes of `indices`, which pick along it. With no axis they pick from all the elements
/// in row-major order. An index that is negative or too large fails the call.
TenExpr take(const TenExpr& x, const TenExpr& indices, std::optional<int> axis = {});

/// `select`, by NumPy's name.
TenExpr where(const TenExpr& condition, const std::variant<Expr, TenExpr>& if_true,
              const std::variant<Expr, TenExpr>& if_false);

/// Whether a new element is the nearest old one, or a weighted mean of its neighbours.
enum class ResizeMode : std::uint8_t { nearest, linear };

/// Of `resize`.
struct ResizeOptions {
  ResizeMode mode = ResizeMode::nearest;
  /// For `linear`: whether the centres of the outermost elements line up, rather than their outer edges.
  bool align_corners = false;
};

/// `x` with its last axes stretched or shrunk to `size`, as by PyTorch's `interpolate` with no antialiasing.
TenExpr resize(const TenExpr& x, const ShapeExpr& size, const ResizeOptions& options = {});

}  // namespace tenloom
