#pragma once

#include <functional>
#include <string>
#include <vector>

#include <tenloom/codegen/jit.hpp>

namespace tenloom {

/// How far a search has come.
struct TuneProgress {
  double seconds = 0;
  int trials = 0;       ///< Schedules that have been built and run.
  int discarded = 0;    ///< Those of them whose results differed from the first schedule's.
  double first_ms = 0;  ///< A call under the program's own schedule, or the automatic one if it has none.
  double best_ms = 0;   ///< A call under the best so far, by its ratio to that one in turns taken side by side.
  std::vector<std::string> changes;  ///< The steps that led to the best, in words.
};

/// Of `tune`.
struct TuneOptions {
  double budget = 30;                           ///< In seconds. The search ends sooner if it runs out of schedules.
  Options compiler = {};                        ///< Those of each build.
  std::vector<DimensionValue> dimensions = {};  ///< Those that the inputs do not fix.
  /// Called between steps, many times a second. Returning false ends the search.
  std::function<bool(const TuneProgress&)> watch = {};
};

/// What `tune` returns: the best schedule, and how the search ended.
struct Tuned {
  Schedule schedule;
  TuneProgress progress;
};

/// The fastest schedule that can be found in the time, for calls like the one on `inputs`. It is the one that the
/// program had, unless another has given the same results and beaten it beyond doubt.
Tuned tune(const Program& program, ArraySpan inputs, const TuneOptions& options = {});

}  // namespace tenloom
