#include "bench/timing.hpp"

#include <algorithm>
#include <ctime>
#include <thread>

namespace tenloom::bench {
namespace {

using namespace std::chrono_literals;

Seconds processor_time() { return Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC); }

/// Idle workers spin before they sleep, OpenBLAS's for about a tenth of a second. Waiting that out lets every library
/// keep the wait policy that is fastest for it.
void wait_until_threads_sleep() {
  // Longer than a scheduler tick, which is when the time of other threads is counted.
  constexpr auto pause = 20ms;
  for (auto waited = 0ms; waited < 3s; waited += pause) {
    const Seconds before = processor_time();
    std::this_thread::sleep_for(pause);
    if (processor_time() - before < pause / 20) return;
  }
  throw Error("idle threads are still spinning after 3 s, and would slow the next contestant",
              "unset OMP_WAIT_POLICY, GOMP_SPINCOUNT and OPENBLAS_THREAD_TIMEOUT");
}

std::vector<Seconds> time_calls(const std::function<void()>& call, std::size_t least_calls, Seconds least_time) {
  std::vector<Seconds> times;
  for (Seconds total{}; times.size() < least_calls || total < least_time; total += times.back())
    times.push_back(time_once(call));
  return times;
}

Seconds time_turn(const std::function<void()>& call) {
  wait_until_threads_sleep();
  time_calls(call, 1, 30ms);  // Wakes the workers, fills the caches and brings the cores up to speed.
  return median(time_calls(call, 3, 120ms));
}

}  // namespace

Seconds time_once(const std::function<void()>& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::steady_clock::now() - start;
}

Seconds median(std::vector<Seconds> times) {
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

std::vector<Seconds> time_in_turn(std::span<const Contestant> contestants, int rounds) {
  std::vector<Seconds> best(contestants.size(), Seconds::max());
  for (int round = 0; round < rounds; ++round)
    for (std::size_t i = 0; i < contestants.size(); ++i) best[i] = std::min(best[i], time_turn(contestants[i].run));
  return best;
}

}  // namespace tenloom::bench
