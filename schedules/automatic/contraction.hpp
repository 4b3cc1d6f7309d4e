#pragma once

#include "schedules/automatic/product.hpp"
#include "schedules/automatic/recipe.hpp"

namespace tenloom {

/// Rewrites a stage to read packed factors where that pays, and adds the steps that put its product on the register
/// tile. Whatever else the stage computes is its epilogue, done while a tile is in cache.
TenExpr plan_contraction(const TenExpr& stage, const Product& product, Recipe& recipe);

/// `stage` in a form that the tile takes, if it is a product of matrices of 8 or 16 bits; otherwise `stage` itself.
TenExpr with_integers_paired(const TenExpr& stage, Recipe& recipe);

}  // namespace tenloom
