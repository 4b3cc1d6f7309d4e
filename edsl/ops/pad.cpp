#include <fmt/format.h>

#include <tenloom/edsl/operators.hpp>
#include <tenloom/runtime/error.hpp>

#include "edsl/index/facts.hpp"
#include "edsl/nodes.hpp"

namespace tenloom {
namespace {

[[noreturn]] void refuse(const TenExpr& x, const std::string& reason, const std::string& help = {}) {
  throw Error(fmt::format("pad of {}: {}", describe(x), reason), help);
}

/// One width for each axis of `x`, from the option called `option`.
ShapeExpr checked_widths(const TenExpr& x, std::string_view option, const ShapeExpr& widths) {
  if (widths.rank() == 0) return std::vector<DimExpr>(x.rank(), 0);
  if (widths.rank() != x.rank()) {
    refuse(x, fmt::format("{} must have one size for each axis, but is {}", option, to_string(widths)));
  }
  for (const DimExpr& width : widths) {
    if (Facts().refutes(width.index())) {
      refuse(x, fmt::format("{} cannot be negative, but is {}", option, to_string(widths)));
    }
  }
  return widths;
}

Expr checked_value(const TenExpr& x, const Expr& value) {
  if (!value->is_weak && value.dtype() != x.dtype()) {
    refuse(x, fmt::format("the value is {}", name_of(value.dtype())), fmt::format("cast it to {}", name_of(x.dtype())));
  }
  try {
    return settle(value, x.dtype());
  } catch (const Error& error) {
    refuse(x, error.message(), error.help());
  }
}

}  // namespace

TenExpr pad(const TenExpr& x, const PadOptions& options) {
  const ShapeExpr before = checked_widths(x, "before", options.before);
  const ShapeExpr after = checked_widths(x, "after", options.after);
  const Expr value = checked_value(x, options.value);
  std::vector<DimExpr> extents;
  for (int axis = 0; axis < x.rank(); ++axis) extents.push_back(before[axis] + x.shape()[axis] + after[axis]);

  return compute("pad", extents, {}, [&](const std::vector<Expr>& point) {
    std::optional<Expr> inside;
    const auto require = [&](const Expr& condition) { inside = inside ? *inside && condition : condition; };
    std::vector<Expr> indices = point;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (before[axis] != 0) {
        require(point[axis] >= before[axis]);
        indices[axis] = point[axis] - before[axis];
      }
      if (after[axis] != 0) require(point[axis] < before[axis] + x.shape()[axis]);
    }
    return inside ? select(*inside, x(indices), value) : x(indices);
  });
}

}  // namespace tenloom
