#pragma once

#include "schedules/automatic/frame.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/automatic/traffic.hpp"

namespace tenloom {

/// Vectorises a stage along its last axes, and shares the rest among threads if there is enough work.
void schedule_plain_loops(Frame frame, const Target& target, const Chooser& choose = {});
/// Adds the step that does so for a stage in no group.
void plan_plain_loops(const TenExpr& stage, Recipe& recipe);

}  // namespace tenloom
