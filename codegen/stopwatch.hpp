#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include <tenloom/codegen/profile.hpp>

namespace tenloom::loops {

/// Times the steps of a build.
class Stopwatch {
 public:
  /// Gives a name to the time since the last step ended.
  void end(std::string step) {
    const auto start = std::exchange(last_, std::chrono::steady_clock::now());
    steps_.push_back({std::move(step), std::chrono::duration<double, std::milli>(last_ - start).count()});
  }

  const std::vector<BuildStep>& steps() const { return steps_; }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  std::vector<BuildStep> steps_;
};

}  // namespace tenloom::loops
