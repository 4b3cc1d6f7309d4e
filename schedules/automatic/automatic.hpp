#pragma once

#include <tenloom/schedules/schedule.hpp>

#include "runtime/target.hpp"
#include "schedules/automatic/choices.hpp"

namespace tenloom {

/// Rewrites a function for speed and accuracy, and schedules the result with the public primitives. Nothing here
/// depends on the number of threads.
Schedule schedule_automatically(const Function& function, const Target& target, bool is_strict,
                                Choices* choices = nullptr);

/// The same for the stages that `partial` does not name. The rest keep the loops that it gave them.
Schedule schedule_the_rest(const Schedule& partial, const Target& target, bool is_strict);

}  // namespace tenloom
