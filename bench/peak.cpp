// Uses none of Tenloom's kernels or threads, so that a fault in those cannot lower the bar that they are held to.

#include "bench/peak.hpp"

#include <algorithm>
#include <thread>
#include <vector>

#include "bench/timing.hpp"

namespace tenloom::bench {
namespace {

// There are enough independent chains to hide the latency of every pipe, and few enough to stay in registers.
#if defined(__AVX512F__)
constexpr int lanes = 16, chains = 24;
#elif defined(__AVX__)
constexpr int lanes = 8, chains = 12;
#elif defined(__aarch64__)
constexpr int lanes = 4, chains = 24;
#else
constexpr int lanes = 4, chains = 12;
#endif
constexpr int steps = 20'000'000;

using Vector = float __attribute__((vector_size(lanes * sizeof(float))));

void multiply_and_add() {
  // The compiler can neither know what comes from a volatile nor drop what goes to one.
  volatile float opaque = 0.5F;
  const Vector factor = Vector{} + opaque;
  Vector values[chains];
#pragma GCC unroll chains
  for (Vector& value : values) value = Vector{} + opaque;
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll chains
    for (Vector& value : values) value = value * factor + factor;
  }
  Vector total{};
#pragma GCC unroll chains
  for (const Vector& value : values) total += value;
  for (int lane = 0; lane < lanes; ++lane) opaque = total[lane];
}

void run_on(int threads) {
  std::vector<std::jthread> others(threads - 1);
  for (std::jthread& other : others) other = std::jthread(multiply_and_add);
  multiply_and_add();
}

}  // namespace

double measure_peak_flops(int threads) {
  Seconds best = Seconds::max();
  for (int trial = 0; trial < 20; ++trial) best = std::min(best, time_once([&] { run_on(threads); }));
  return 2.0 * lanes * chains * steps * threads / best.count();
}

}  // namespace tenloom::bench
