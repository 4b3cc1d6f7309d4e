// The operators that pick among the elements of one tensor.

#include <fmt/format.h>

#include <algorithm>

#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/operators/movement.hpp>

#include "edsl/index/facts.hpp"
#include "edsl/ops/indexing.hpp"
#include "edsl/ops/operator_call.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom {
namespace {

/// Evenly spaced places along an axis.
struct Stretch {
  int axis;
  DimExpr first;
  DimExpr count;
  std::int64_t step = 1;
};

TenExpr sliced(const std::string& name, const TenExpr& x, const std::vector<Stretch>& stretches) {
  ShapeExpr shape = x.shape();
  for (const Stretch& stretch : stretches) shape = with_extent(shape, stretch.axis, stretch.count);
  return compute(name, shape, {}, [&](Indices point) {
    for (const auto& [axis, first, count, step] : stretches)
      point[axis] = step > 0 ? shifted(scaled(point[axis], step), first) : first - scaled(point[axis], -step);
    return x(point);
  });
}

/// A bound of a slice, counted from the start of the axis. It may still lie outside.
DimExpr from_start(const DimExpr& bound, const DimExpr& extent, std::int64_t step) {
  constexpr std::int64_t beyond_any_extent = std::int64_t{1} << 52;
  if (const std::int64_t known = bound.as_constant().value_or(0);
      known > beyond_any_extent || known < -beyond_any_extent)
    return known > 0 ? extent : -1;
  if (is_surely_negative(bound)) return bound + extent;
  Facts if_negative;
  if_negative.assume(-1 - bound.index());
  // `n - 1` is negative only where the axis is empty, and then it makes no difference.
  if (Facts().proves(bound.index()) || (step > 0 && if_negative.proves(-(bound + extent).index()))) return bound;
  return bound + extent * min(max(0 - bound, 0), 1);
}

/// Each bound is clamped only on the side where it could make the slice stray, which keeps the extents simple.
Stretch stretch_of(const TenExpr& x, int axis, const std::optional<DimExpr>& start, const std::optional<DimExpr>& stop,
                   std::int64_t step) {
  const DimExpr& extent = x.shape()[axis];
  if (step > 0) {
    const DimExpr first = start ? simplified(max(from_start(*start, extent, step), 0)) : 0;
    const DimExpr end = stop ? simplified(min(from_start(*stop, extent, step), extent)) : extent;
    return {axis, first, steps_within(end - first, step), step};
  }
  const DimExpr first = start ? simplified(min(from_start(*start, extent, step), extent - 1)) : extent - 1;
  const DimExpr end = stop ? simplified(max(from_start(*stop, extent, step), -1)) : -1;
  return {axis, first, steps_within(first - end, -step), step};
}

std::string name_of_part(std::size_t position) { return fmt::format("split{}", position); }

}  // namespace

TenExpr flip(const TenExpr& x, const AxisList& axis) {
  const OperatorCall call{"flip", {x}};
  std::vector<Stretch> stretches;
  for (const int one : call.sorted_axes(axis, x.rank()))
    stretches.push_back({one, x.shape()[one] - 1, x.shape()[one], -1});
  return sliced(call.name, x, stretches);
}

TenExpr slice(const TenExpr& x, const SliceOptions& options) {
  const OperatorCall call{"slice", {x}};
  const auto& [starts, stops, steps, listed] = options;
  const std::size_t count = listed.axes ? listed.axes->size() : std::max({starts.size(), stops.size(), steps.size()});
  for (const auto& [option, size] :
       {std::pair{"start", starts.size()}, {"stop", stops.size()}, {"step", steps.size()}}) {
    if (size != 0 && size != count)
      call.refuse(fmt::format("{} axes are sliced, but {} has a length of {}", count, option, size));
  }
  std::vector<Stretch> stretches;
  for (const int axis : call.axes(listed.axes.value_or(axes_from(0, static_cast<int>(count))), x.rank())) {
    const std::size_t i = stretches.size();
    const std::int64_t step = steps.empty() ? 1 : steps[i];
    if (step == 0) call.refuse("a step cannot be 0");
    call.check_range("step", step, -INT32_MAX);
    stretches.push_back(
        stretch_of(x, axis, starts.empty() ? std::nullopt : starts[i], stops.empty() ? std::nullopt : stops[i], step));
  }
  return sliced(call.name, x, stretches);
}

std::vector<TenExpr> split(const TenExpr& x, const std::vector<DimExpr>& points, int axis) {
  axis = OperatorCall{"split", {x}}.axis(axis, x.rank());
  std::vector<TenExpr> parts;
  for (std::size_t i = 0; i <= points.size(); ++i) {
    const std::optional<DimExpr> start = i > 0 ? std::optional(points[i - 1]) : std::nullopt;
    const std::optional<DimExpr> stop = i < points.size() ? std::optional(points[i]) : std::nullopt;
    parts.push_back(sliced(name_of_part(i), x, {stretch_of(x, axis, start, stop, 1)}));
  }
  return parts;
}

std::vector<TenExpr> detail::split_evenly(const TenExpr& x, std::int64_t parts, int axis) {
  constexpr std::int64_t most_parts = 4096;
  const OperatorCall call{"split", {x}};
  axis = call.axis(axis, x.rank());
  if (parts < 1 || parts > most_parts) call.refuse(fmt::format("it makes 1 to {} parts, not {}", most_parts, parts));
  const std::optional<DimExpr> count = exact_quotient(x.shape()[axis], parts);
  if (!count) {
    call.refuse(fmt::format("the extent {} does not divide into {} parts", to_string(x.shape()[axis]), parts),
                "give a list of the points at which to cut");
  }
  std::vector<TenExpr> results;
  for (std::int64_t i = 0; i < parts; ++i) results.push_back(sliced(name_of_part(i), x, {{axis, *count * i, *count}}));
  return results;
}

TenExpr take(const TenExpr& x, const TenExpr& indices, std::optional<int> axis) {
  const OperatorCall call{"take", {x, indices}};
  if (!is_integer(indices.dtype())) call.refuse("the indices must be integers", "cast them to i64");
  const TenExpr source = axis || x.rank() == 1 ? x : reshape(x, {-1});
  const int first = call.axis(axis.value_or(0), source.rank());
  const ShapeExpr shape =
      source.shape().slice(0, first) + indices.shape() + source.shape().slice(first + 1, source.rank());
  return compute(call.name, shape, {}, [&](Indices point) {
    const auto begin = point.begin() + first;
    const Expr index = indices(Indices(begin, begin + indices.rank()));
    point.insert(point.erase(begin, begin + indices.rank()), index);
    return source(point);
  });
}

}  // namespace tenloom
