#pragma once

#include <cstdint>

namespace tenloom::testing {

/// How many times this thread has called `operator new`.
std::int64_t allocations();

}  // namespace tenloom::testing
