#pragma once

// Seeded programs and schedules. Their values stay small whole numbers, so that every order of summation is exact.

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <tenloom/tenloom.hpp>

namespace tenloom::testing {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// From `least` to `most`, both included.
  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[engine_() % choices.size()];
  }

 private:
  std::mt19937_64 engine_;
};

/// Stencils, reductions, contractions and diamonds, with division, modulo, clamps and guards in their indices;
/// and scatters, running sums, loops and branches.
Function random_function(Dice& dice, std::optional<DType> type = {});

/// Tries random primitives on a function's stages, and keeps those that are accepted.
Schedule random_schedule(const Function& function, Dice& dice);

}  // namespace tenloom::testing
