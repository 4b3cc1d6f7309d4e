#include "edsl/ops/pad.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/operators/movement.hpp>

#include "edsl/ops/indexing.hpp"
#include "edsl/ops/operator_call.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom {
namespace {

/// One width for each axis of the operand, from the option called `option`.
ShapeExpr checked_widths(const OperatorCall& call, std::string_view option, const ShapeExpr& widths) {
  const int rank = call.operands[0].rank();
  if (widths.rank() == 0) return std::vector<DimExpr>(rank, 0);
  if (widths.rank() != rank)
    call.refuse(fmt::format("{} must have one size for each axis, but is {}", option, to_string(widths)));
  call.check_extents(option, widths);
  return widths;
}

ShapeExpr padded_shape(const TenExpr& x, const std::vector<Padding>& padding) {
  std::vector<DimExpr> extents;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto& [before, after, interior] = padding[axis];
    const DimExpr& own = x.shape()[axis];
    extents.push_back(before + (interior == 0 ? own : max(own + (own - 1) * interior, 0)) + after);
  }
  return extents;
}

/// The element of `x` that lies at `point` once it is padded, or `border` if none does.
Expr padded_element(const TenExpr& x, const std::vector<Padding>& padding, Indices point, const Expr& border) {
  std::optional<Expr> inside;
  const auto require = [&](const Expr& condition) { inside = inside ? *inside && condition : condition; };
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto& [before, after, interior] = padding[axis];
    const Expr place = shifted(point[axis], 0 - before);
    if (!is_surely_negative(before - 1)) require(point[axis] >= before);
    if (!is_surely_negative(after - 1) || interior != 0)
      require(point[axis] < before + x.shape()[axis] * (interior + 1));
    if (interior != 0) require(place % (interior + 1) == 0);
    point[axis] = divided(place, interior + 1);
  }
  return inside ? select(*inside, x(point), border) : x(point);
}

/// The index that stands in for `place`, which may lie outside an axis of that extent.
Expr stand_in(const Expr& place, const DimExpr& extent, PadMode mode) {
  if (mode == PadMode::edge) return clamp(place, 0, extent - 1);
  if (mode == PadMode::wrap) return place % extent;
  const DimExpr period = 2 * extent - 2;
  const Expr phase = place % period;
  // The last bound changes nothing, but the prover needs it.
  return min(min(phase, period - phase), extent - 1);
}

TenExpr pad_from_itself(const OperatorCall& call, const std::vector<Padding>& padding, PadMode mode) {
  const TenExpr& x = call.operands[0];
  return compute(call.name, padded_shape(x, padding), {}, [&](const Indices& point) {
    Indices indices = point;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (padding[axis] == Padding{}) continue;
      if (x.shape()[axis] == 0) call.refuse(fmt::format("axis {} is empty, so its border must be constant", axis));
      indices[axis] = stand_in(shifted(point[axis], 0 - padding[axis].before), x.shape()[axis], mode);
    }
    // With a case of its own, the interior needs no remainders.
    return mode == PadMode::edge ? x(indices) : padded_element(x, padding, point, x(indices));
  });
}

}  // namespace

TenExpr general_pad(const std::string& name, const TenExpr& x, const std::vector<Padding>& padding, const Expr& value) {
  const OperatorCall call{name, {x}};
  if (std::ssize(padding) != x.rank()) call.refuse(fmt::format("there is padding for {} axes", padding.size()));
  for (const Padding& along : padding) call.check_range("interior padding", along.interior, 0);
  const ShapeExpr shape = padded_shape(x, padding);
  call.check_extents("the padded shape", shape);
  const Expr border = call.scalar("value", value, x.dtype());
  return compute(name, shape, {}, [&](const Indices& point) { return padded_element(x, padding, point, border); });
}

TenExpr padded_if_needed(const TenExpr& x, const std::vector<Padding>& padding, const Expr& value) {
  const bool adds_nothing = std::ranges::all_of(padding, [](const Padding& along) { return along == Padding{}; });
  return adds_nothing ? x : general_pad("pad", x, padding, value);
}

TenExpr pad(const TenExpr& x, const PadOptions& options) {
  const OperatorCall call{"pad", {x}};
  const ShapeExpr before = checked_widths(call, "before", options.before);
  const ShapeExpr after = checked_widths(call, "after", options.after);
  std::vector<Padding> padding;
  for (int axis = 0; axis < x.rank(); ++axis) padding.push_back({before[axis], after[axis]});
  if (options.mode == PadMode::constant) return general_pad(call.name, x, padding, options.value.value_or(0));
  if (options.value) call.refuse("only a constant border takes a value");
  return pad_from_itself(call, padding, options.mode);
}

}  // namespace tenloom
