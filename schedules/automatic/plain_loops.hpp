#pragma once

#include "schedules/automatic/groups.hpp"
#include "schedules/automatic/traffic.hpp"

namespace tenloom {

/// Vectorises a stage along its last axes, and shares the rest among threads if there is enough work.
void schedule_plain_loops(Frame frame, const Target& target);

/// Fuses `loops`, the outermost of a stage, and makes them parallel if each iteration's `work`, in simple operations,
/// adds up to enough. Returns the innermost loop that results.
std::optional<Axis> share_among_threads(Stage stage, std::span<const Axis> loops, double work);

}  // namespace tenloom
