#pragma once

#include <optional>

#include "schedules/automatic/convolution.hpp"

namespace tenloom {

/// What stands for a convolution's stage, if its window is 3 by 3 and Winograd's algorithm does it faster.
std::optional<TenExpr> plan_winograd(const Convolution& convolution, Recipe& recipe);

}  // namespace tenloom
