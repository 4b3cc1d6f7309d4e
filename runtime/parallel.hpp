#pragma once

#include <cstdint>
#include <functional>

namespace tenloom {

/// Calls `job` with each number below `count`, in rising order but several at once, on the threads that run kernels.
/// If some throw, this throws what the lowest did.
void for_each_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& job);

/// How many jobs that can run at once.
std::int64_t parallel_workers();

/// While it lives, the jobs that this thread starts run on no more than `threads` threads. 0 sets no further limit.
class WorkerLimit {
 public:
  explicit WorkerLimit(int threads);
  ~WorkerLimit();
  WorkerLimit(const WorkerLimit&) = delete;
  WorkerLimit& operator=(const WorkerLimit&) = delete;

 private:
  std::int64_t outer_;
};

}  // namespace tenloom
