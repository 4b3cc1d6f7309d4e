#pragma once

// What the operators share of arithmetic on sizes that may be symbolic.

#include <cstdint>
#include <optional>
#include <tenloom/edsl/shape.hpp>

namespace tenloom {

/// Whether this holds for all values of the dimensions.
bool is_surely_negative(const DimExpr& size);
/// The same size, without the sides of a minimum or a maximum that never win.
DimExpr simplified(const DimExpr& size);
/// The size that gives `dividend` when it is multiplied by `divisor`, if one is easily found.
std::optional<DimExpr> exact_quotient(const DimExpr& dividend, const DimExpr& divisor);
/// How many of 0, `step`, `2 * step` and so on are less than `distance`.
DimExpr steps_within(const DimExpr& distance, std::int64_t step);

}  // namespace tenloom
