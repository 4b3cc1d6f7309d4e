#pragma once

#include "schedules/automatic/recipe.hpp"

namespace tenloom {

/// Rewrites a stage that has reductions, and adds the steps that schedule it. A reduction along contiguous memory is
/// first done in lanes; one with few results is first done in blocks, for the threads; and long `f32` sums are widened.
TenExpr plan_reduction(const TenExpr& stage, Recipe& recipe);

}  // namespace tenloom
