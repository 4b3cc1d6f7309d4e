#pragma once

#include "schedules/automatic/recipe.hpp"

namespace tenloom {

/// Rewrites a stage that has reductions, and adds the steps that schedule it. A reduction along contiguous memory is
/// first done in lanes; one with few results is first done in blocks, for the threads; and long `f32` sums are widened.
TenExpr plan_reduction(const TenExpr& stage, Recipe& recipe);

/// `roots` with each `f32` sum that is too long to be added term by term done in `f64`.
std::vector<Expr> with_long_sums_widened(std::span<const Expr> roots);

/// As `plan_reduction`, if the stage's reduction is over a prefix of one of its axes, as a cumulative sum's is.
std::optional<TenExpr> plan_prefix(const TenExpr& stage, Recipe& recipe);

}  // namespace tenloom
