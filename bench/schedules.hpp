#pragma once

#include <string_view>
#include <vector>

#include <tenloom/tenloom.hpp>

namespace tenloom::bench {

/// Reads the program in `schedules/NAME.ten`. Each of the `fixed` dimensions is first replaced by its value, so that
/// one schedule can be timed with sizes that are known when it is built, and with sizes that are not.
Program load_schedule(std::string_view name, const std::vector<DimensionValue>& fixed = {});

}  // namespace tenloom::bench
