#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <vector>

#include "bench/row.hpp"

namespace tenloom::bench {

using Seconds = std::chrono::duration<double>;

Seconds time_once(const std::function<void()>& call);

/// The middle one of at least one time.
Seconds median(std::vector<Seconds> times);

/// For each contestant, the median warm call of its best round. They take turns within a round, so that a noisy spell
/// falls on all alike, and each turn starts only when the threads of the one before have stopped spinning.
std::vector<Seconds> time_in_turn(std::span<const Contestant> contestants, int rounds);

}  // namespace tenloom::bench
