#include "runtime/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

#include "runtime/embedded/cpus.hpp"
#include "runtime/embedded/pool.hpp"

namespace tenloom {
namespace {

thread_local std::int64_t worker_limit = embedded::max_workers;

/// Jobs differ widely in length, so each worker takes just one at a time.
struct Jobs : embedded::Call {
  Jobs(std::int64_t count, const std::function<void(std::int64_t)>& each) : job(each) { failures.resize(count); }

  void work() {
    for (std::int64_t number = next++; number < std::ssize(failures); number = next++) {
      try {
        job(number);
      } catch (...) {
        failures[number] = std::current_exception();
      }
    }
  }

  const std::function<void(std::int64_t)>& job;
  std::vector<std::exception_ptr> failures;
  std::atomic<std::int64_t> next = 0;
};

}  // namespace

std::int64_t parallel_workers() { return std::min(embedded::default_workers(), worker_limit); }

WorkerLimit::WorkerLimit(int threads) : outer_(worker_limit) {
  if (threads > 0) worker_limit = std::min<std::int64_t>(worker_limit, threads);
}

WorkerLimit::~WorkerLimit() { worker_limit = outer_; }

void for_each_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& job) {
  Jobs jobs(count, job);
  jobs.workers = std::min(count, parallel_workers());
  const auto task = [](embedded::Call* call, auto...) { static_cast<Jobs*>(call)->work(); };
  embedded::launch_on_pool(&jobs, task, nullptr, nullptr, jobs.workers);
  for (const std::exception_ptr& failure : jobs.failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace tenloom
