#pragma once

#include "schedules/automatic/recipe.hpp"

namespace tenloom {

/// Rewrites a stage that has reductions, and adds the steps that schedule it. A reduction along contiguous memory is
/// first done in lanes; one with few results is first done in blocks, for the threads; and long `f32` sums are widened.
TenExpr plan_reduction(const TenExpr& stage, Recipe& recipe);

/// The same if the stage's reduction is over a prefix of one of its axes, as a cumulative sum's is.
std::optional<TenExpr> plan_prefix(const TenExpr& stage, Recipe& recipe);

}  // namespace tenloom
