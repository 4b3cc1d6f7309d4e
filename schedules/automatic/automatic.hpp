#pragma once

#include <tenloom/schedules/module.hpp>

#include "runtime/target.hpp"
#include "schedules/automatic/choices.hpp"

namespace tenloom {

/// Rewrites a function for speed and accuracy, and schedules the result with the public primitives. Nothing here
/// depends on the number of threads.
Schedule schedule_automatically(const Function& function, const Target& target, bool is_strict,
                                Choices* choices = nullptr);

/// A legal schedule of every stage: the source's own, with the automatic one for what that leaves open.
Schedule whole_schedule(const Program& source, const Target& target, bool is_strict);

}  // namespace tenloom
