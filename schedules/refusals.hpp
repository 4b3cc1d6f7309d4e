#pragma once

// How a primitive, `validate` or lowering says that a schedule cannot be had.

#include <optional>
#include <string>

#include "schedules/plan.hpp"

namespace tenloom {

/// Throws "cannot `action`: `reason`".
[[noreturn]] void refuse(const std::string& action, const std::string& reason, const std::string& help = {},
                         const text::Place& place = {});
/// Refuses the stage's `tensorize`.
[[noreturn]] void refuse_tensorize(const StagePlan& stage, const std::string& reason, const std::string& help = {});

/// The position of a loop; or refuses `action`, saying what became of the axis.
int require_loop(const StagePlan& stage, const Axis& axis, const std::string& action);
/// Refuses a vector or unrolled loop unless `most`, the bound on its `extent`, exists and is within the limit.
void require_short(const StagePlan& stage, const Loop& loop, std::optional<std::int64_t> most, const Index& extent);

/// "axis k of stage c"
std::string describe(const StagePlan& stage, const Axis& axis);
/// "the loops of c are i, j, k"
std::string list_loops(const StagePlan& stage);

}  // namespace tenloom
