#pragma once

#include <cstdint>
#include <functional>

namespace tenloom {

/// Calls `job` with each number below `count`, in rising order but several at once, on the threads that run kernels.
/// If some throw, this throws what the lowest did.
void for_each_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& job);

/// How many jobs that can run at once.
std::int64_t parallel_workers();

}  // namespace tenloom
