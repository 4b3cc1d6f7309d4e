// The operators that keep the elements in their order, or reorder whole axes.

#include <fmt/format.h>

#include <algorithm>

#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/operators/movement.hpp>

#include "edsl/ops/broadcast.hpp"
#include "edsl/ops/indexing.hpp"
#include "edsl/ops/operator_call.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom {
namespace {

std::vector<int> axes_longer_than_one(const ShapeExpr& shape) {
  std::vector<int> axes = axes_from(0, shape.rank());
  std::erase_if(axes, [&](int axis) { return shape[axis] == 1; });
  return axes;
}

/// How many of the first axes of each shape make the shortest runs that have the same number of elements.
std::pair<int, int> first_runs(const ShapeExpr& a, const ShapeExpr& b) {
  for (int in_a = 1; in_a < a.rank(); ++in_a) {
    for (int in_b = 1; in_b < b.rank(); ++in_b) {
      if (a.slice(0, in_a).size() == b.slice(0, in_b).size()) return {in_a, in_b};
    }
  }
  return {a.rank(), b.rank()};
}

/// The indices in `from` of the element at `point` in `to`. Only axes that are joined or cut need a division.
Indices reshaped_point(const ShapeExpr& from, const ShapeExpr& to, const Indices& point) {
  Indices indices(from.rank(), 0);
  if (to.size() == 0) return indices;
  const std::vector<int> old_axes = axes_longer_than_one(from);
  const std::vector<int> new_axes = axes_longer_than_one(to);
  for (std::span<const int> olds = old_axes, news = new_axes; !olds.empty() && !news.empty();) {
    const auto [old_run, new_run] = first_runs(pick(from, olds), pick(to, news));
    Expr offset = point[news[0]];
    for (int i = 1; i < new_run; ++i) offset = offset * to[news[i]] + point[news[i]];
    const Indices parts = point_at(offset, pick(from, olds.first(old_run)));
    for (int i = 0; i < old_run; ++i) indices[olds[i]] = parts[i];
    olds = olds.subspan(old_run);
    news = news.subspan(new_run);
  }
  return indices;
}

TenExpr reshaped(const std::string& name, const TenExpr& x, const ShapeExpr& shape) {
  return compute(name, shape, {}, [&](const Indices& point) { return x(reshaped_point(x.shape(), shape, point)); });
}

/// The extent that makes up as many elements as `from` has, together with `known`.
std::optional<DimExpr> missing_extent(const ShapeExpr& from, const ShapeExpr& known) {
  if (known.size() == 0) return std::nullopt;
  std::vector<DimExpr> left(from.begin(), from.end());
  DimExpr divisor = 1;
  for (const DimExpr& extent : known) {
    if (const auto same = std::ranges::find(left, extent); same != left.end())
      left.erase(same);
    else
      divisor = divisor * extent;
  }
  return exact_quotient(ShapeExpr(left).size(), divisor);
}

TenExpr permuted(const OperatorCall& call, const std::vector<int>& given) {
  const TenExpr& x = call.operands[0];
  if (std::ssize(given) != x.rank()) call.refuse(fmt::format("[{}] must list every axis", fmt::join(given, ", ")));
  const std::vector<int> axes = call.axes(given, x.rank());
  return compute(call.name, pick(x.shape(), axes), {}, [&](const Indices& point) {
    Indices indices = point;
    for (int axis = 0; axis < x.rank(); ++axis) indices[axes[axis]] = point[axis];
    return x(indices);
  });
}

}  // namespace

TenExpr reshape(const TenExpr& x, const ShapeExpr& shape) {
  const OperatorCall call{"reshape", {x}};
  if (shape.rank() > max_rank) call.refuse(fmt::format("the shape has more than {} axes", max_rank));
  std::vector<int> open = axes_from(0, shape.rank());
  std::erase_if(open, [&](int axis) { return shape[axis] != -1; });
  const ShapeExpr known = pick(shape, other_axes(open, shape.rank()));
  if (open.size() > 1 || std::ranges::any_of(known, is_surely_negative))
    call.refuse(fmt::format("the shape {} may have one -1, and no other negative extent", to_string(shape)));

  const std::optional<DimExpr> missing = open.empty() ? std::nullopt : missing_extent(x.shape(), known);
  if (missing) return reshaped(call.name, x, with_extent(shape, open[0], *missing));
  if (open.empty() && shape.size() == x.shape().size()) return reshaped(call.name, x, shape);
  const DimExpr count = x.shape().size();
  call.refuse(fmt::format("{} elements do not make the shape {}", to_string(count), to_string(shape)),
              count.as_constant() ? "" : "they must for all values of the dimensions; write an even extent as 2 * n");
}

TenExpr flatten(const TenExpr& x) {
  const OperatorCall call{"flatten", {x}};
  if (x.rank() == 0) call.refuse("a scalar has no axis 0 to keep");
  return reshaped(call.name, x, {x.shape()[0], x.shape().slice(1, x.rank()).size()});
}

TenExpr squeeze(const TenExpr& x, const AxisList& axis) {
  const OperatorCall call{"squeeze", {x}};
  if (!axis.axes) return reshaped(call.name, x, pick(x.shape(), axes_longer_than_one(x.shape())));
  const std::vector<int> dropped = call.axes(*axis.axes, x.rank());
  for (const int one : dropped) {
    if (x.shape()[one] != 1) call.refuse(fmt::format("axis {} has extent {}, not 1", one, to_string(x.shape()[one])));
  }
  return reshaped(call.name, x, pick(x.shape(), other_axes(dropped, x.rank())));
}

TenExpr expand_dims(const TenExpr& x, const AxisList& axis) {
  const OperatorCall call{"expand_dims", {x}};
  if (!axis.axes) call.refuse("it needs an axis");
  if (x.rank() + axis.axes->size() > max_rank) call.refuse(fmt::format("the rank would pass {}", max_rank));
  std::vector<DimExpr> extents(x.shape().begin(), x.shape().end());
  for (const int added : call.sorted_axes(axis, x.rank() + static_cast<int>(axis.axes->size())))
    extents.insert(extents.begin() + added, 1);
  return reshaped(call.name, x, extents);
}

TenExpr broadcast_to(const TenExpr& x, const ShapeExpr& shape) {
  const OperatorCall call{"broadcast_to", {x}};
  call.check_extents("the shape", shape);
  if (broadcast(x.shape(), shape) != shape)
    call.refuse(fmt::format("it does not broadcast to {}", to_string(shape)), broadcast_rule);
  return compute(call.name, shape, {},
                 [&](const Indices& point) { return x(broadcast_indices(x.shape(), shape, point)); });
}

TenExpr permute(const TenExpr& x, const std::vector<int>& axes) { return permuted({"permute", {x}}, axes); }

TenExpr transpose(const TenExpr& x, const AxisList& axes) {
  std::vector<int> backwards = axes_from(0, x.rank());
  std::ranges::reverse(backwards);
  return permuted({"transpose", {x}}, axes.axes.value_or(backwards));
}

TenExpr swapaxes(const TenExpr& x, int first, int second) {
  const OperatorCall call{"swapaxes", {x}};
  std::vector<int> axes = axes_from(0, x.rank());
  first = call.axis(first, x.rank());
  second = call.axis(second, x.rank());
  std::swap(axes[first], axes[second]);
  return permuted(call, axes);
}

}  // namespace tenloom
