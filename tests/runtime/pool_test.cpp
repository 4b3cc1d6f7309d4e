#include "runtime/embedded/pool.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <functional>
#include <thread>

#include "tests/runtime/helpers.hpp"
#include "tests/support/processes.hpp"

namespace tenloom::runtime_tests {
namespace {

using embedded::Call;
using namespace std::chrono_literals;

using Body = std::function<void(std::int64_t iteration, std::int64_t worker)>;

void parallel_for(std::int64_t count, std::int64_t workers, Body body) {
  Call call{.workers = workers};
  void* const buffers[] = {&body};
  const Call::Task task = [](Call*, void* const* data, const std::int64_t*, std::int64_t begin, std::int64_t end,
                             std::int64_t worker) {
    for (std::int64_t i = begin; i < end; ++i) (*static_cast<Body*>(data[0]))(i, worker);
  };
  embedded::launch_on_pool(&call, task, buffers, nullptr, count);
}

/// Whether each iteration ran once, on a worker that was in range and doing nothing else.
bool runs_correctly(std::int64_t count, std::int64_t workers) {
  std::vector<int> runs(count);
  std::vector<std::atomic<bool>> occupied(workers);
  std::atomic<bool> clashed = false;
  parallel_for(count, workers, [&](std::int64_t i, std::int64_t worker) {
    if (occupied.at(worker).exchange(true)) clashed = true;
    ++runs.at(i);
    occupied[worker] = false;
  });
  return !clashed && std::ranges::count(runs, 1) == count;
}

/// Waits for `done`, and gives up long after any healthy run would have seen it.
bool eventually(const std::function<bool()>& done) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (!done() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(100us);
  return done();
}

/// Whether that many threads run at once, each on its own share.
bool all_take_part(std::int64_t workers) {
  std::atomic<int> arrived = 0;
  std::atomic<int> met = 0;
  parallel_for(workers, workers, [&](std::int64_t i, std::int64_t worker) {
    ++arrived;
    met += eventually([&] { return arrived == workers; }) && i == worker;
  });
  return met == workers;
}

TEST_CASE("every iteration runs once, as the number of workers changes from loop to loop") {
  int wrong = 0;
  for (int round = 0; round < 30; ++round) {
    for (const int count : {0, 1, 2, 3, 7, 64, 1001}) {
      for (const int workers : {1, 5, 2, 33, 3}) wrong += !runs_correctly(count, workers);
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("idle workers use no CPU, and wake for the next loop") {
  CHECK(all_take_part(5));
  std::this_thread::sleep_for(50ms);
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(200ms);
  CHECK(std::clock() - before < CLOCKS_PER_SEC / 50);
  CHECK(all_take_part(5));
}

TEST_CASE("the rest of a stuck worker's share is stolen") {
  // The shares are iterations 0 and 1, and 2 and 3.
  for (const int stuck : {0, 2}) {
    std::atomic<int> done = 0;
    bool freed = false;
    parallel_for(4, 2, [&](std::int64_t i, std::int64_t) {
      if (i == stuck) freed = eventually([&] { return done == 3; });
      ++done;
    });
    CHECK(freed);
  }
}

TEST_CASE("a nested loop runs inline") {
  std::atomic<int> inline_iterations = 0;
  parallel_for(8, 3, [&](std::int64_t, std::int64_t) {
    const std::thread::id outer = std::this_thread::get_id();
    parallel_for(8, 3, [&](std::int64_t, std::int64_t worker) {
      inline_iterations += worker == 0 && std::this_thread::get_id() == outer;
    });
  });
  CHECK(inline_iterations == 64);
}

TEST_CASE("threads can contend for the pool") {
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> callers(8);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int i = 0; i < 500; ++i) wrong += !runs_correctly(i % 50, 1 + i % 4);
    });
  }
  callers.clear();
  CHECK(wrong == 0);
}

// ThreadSanitizer does not let the child of a process with threads start any.
TEST_CASE("a forked child has a working pool, even if another thread was in a loop" *
          doctest::skip(testing::has_thread_sanitizer)) {
  CHECK(runs_correctly(100, 3));
  CHECK(succeeds_in_child([] { return true; }));
  const std::jthread caller([](const std::stop_token& stop) {
    while (!stop.stop_requested()) runs_correctly(1000, 3);
  });
  for (int i = 0; i < 20; ++i) CHECK(succeeds_in_child([] { return all_take_part(4) && runs_correctly(100, 3); }));
}

// This child starts threads too.
TEST_CASE("a program can exit while another thread is in a loop" * doctest::skip(testing::has_thread_sanitizer)) {
  CHECK(succeeds_in_child([] {
    static std::atomic<int> arrived = 0;
    std::thread([] {
      parallel_for(2, 2, [](std::int64_t, std::int64_t) {
        ++arrived;
        std::this_thread::sleep_for(1h);
      });
    }).detach();
    return eventually([] { return arrived == 2; });
  }));
}

}  // namespace
}  // namespace tenloom::runtime_tests
