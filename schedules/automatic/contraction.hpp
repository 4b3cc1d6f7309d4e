#pragma once

#include <optional>

#include "schedules/automatic/recipe.hpp"

namespace tenloom {

/// If a stage is a sum of products that suits the register tile, rewrites it to read packed factors where that pays,
/// and adds the steps that schedule it. Whatever else the stage computes is its epilogue, done while a tile is in
/// cache.
std::optional<TenExpr> plan_contraction(const TenExpr& stage, Recipe& recipe);

}  // namespace tenloom
