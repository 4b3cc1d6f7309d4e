#pragma once

#include "schedules/automatic/recipe.hpp"
#include "schedules/automatic/traffic.hpp"

namespace tenloom {

/// Vectorises a stage along its last axes, and shares the rest among threads if there is enough work.
void schedule_plain_loops(Frame frame, const Target& target, const Chooser& choose = {});
/// Adds the step that does so for a stage in no group.
void plan_plain_loops(const TenExpr& stage, Recipe& recipe);

/// Fuses `loops`, the outermost of a stage, and makes them parallel if each iteration's `work`, in simple operations,
/// adds up to enough. Returns the innermost loop that results.
std::optional<Axis> share_among_threads(Stage stage, std::span<const Axis> loops, double work);

}  // namespace tenloom
