#pragma once

// Between a Schedule and the plain steps of its text.

#include <span>
#include <vector>

#include <tenloom/schedules/schedule.hpp>

#include "edsl/text/steps.hpp"

namespace tenloom {

Schedule apply_steps(const Function& function, std::span<const text::Step> steps);

/// Steps that give `schedule` again, in the names that its function's text has.
std::vector<text::Step> steps_of(const Schedule& schedule);

}  // namespace tenloom
