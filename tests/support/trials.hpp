#pragma once

// One random program with its schedule, as text, and how to judge it and cut it down.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <tenloom/tenloom.hpp>

namespace tenloom::testing {

struct Trial {
  std::string function;
  std::string schedule;  ///< Empty for the automatic one.
  std::string target;
  bool both_backends = false;
  bool is_checked = false;                         ///< Whether the proofs are tried on it too.
  std::vector<std::vector<DimensionValue>> sizes;  ///< One set for each run.
};

/// One seed in five is scheduled automatically, one in three is checked, and one in `cpp_every` also goes through the
/// C++ compiler.
Trial make_trial(std::uint64_t seed, int cpp_every);

struct Judgement {
  bool accepted = true;  ///< False for a schedule that is refused in a way that the manual allows.
  std::string fault;     ///< Empty if nothing is wrong.
  bool is_proved = false;
};
Judgement judge(const Trial& trial);

/// A trial that `fails` too, from which no one step, operation, output or size can be taken.
Trial shrink(Trial trial, const std::function<bool(const Trial&)>& fails);

/// The contents of a `.ten` file, with the target and the sizes in comments.
std::string to_text(const Trial& trial);

}  // namespace tenloom::testing
