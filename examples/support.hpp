#pragma once

// What several examples need: seeded weights, a stopwatch, the proofs, and a comparison with the reference evaluator.

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include <tenloom/tenloom.hpp>

namespace support {

using tenloom::Array;
using tenloom::TenExpr;

/// Normally distributed numbers, the same on every run.
class Seeded {
 public:
  Array array(const tenloom::ShapeExpr& shape, float deviation = 1) {
    std::vector<std::int64_t> extents;
    for (const tenloom::DimExpr& extent : shape) extents.push_back(extent.as_constant().value());
    Array made(tenloom::f32, std::move(extents));
    std::normal_distribution<float> normal(0, deviation);
    std::ranges::generate(made.mutable_values<float>(), [&] { return normal(engine_); });
    return made;
  }

  /// Of a layer, as `[out, in, ...]`. Its outputs are about `gain` times as large as its inputs.
  TenExpr weights(const tenloom::ShapeExpr& shape, float gain = 1) {
    const float inputs = (shape.size() / shape[0]).as_constant().value();
    return constant("weights", array(shape, gain / std::sqrt(inputs)));
  }

  TenExpr bias(const tenloom::ShapeExpr& shape) { return constant("bias", array(shape, 0.1F)); }

 private:
  std::mt19937 engine_;
};

/// The time of the fastest of the calls that start within half a second.
inline double milliseconds(const tenloom::Kernel& kernel, tenloom::ArraySpan inputs, tenloom::ArraySpan outputs) {
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::milliseconds(500);
  auto best = Clock::duration::max();
  do {
    const auto start = Clock::now();
    kernel.into(inputs, outputs);
    best = std::min(best, Clock::now() - start);
  } while (Clock::now() < end);
  return std::chrono::duration<double, std::milli>(best).count();
}

/// Compiles and runs a function, and prints the shapes of its outputs and the time of a run.
inline void run_and_time(const tenloom::Function& function, const Array& input) {
  const tenloom::Kernel kernel = jit(function);
  for (const TenExpr& output : function.outputs()) fmt::print("output {}\n", to_string(output.shape()));
  fmt::print("{:.2f} ms a run\n", milliseconds(kernel, {input}, kernel(input)));
}

/// Throws unless the function's loops are proved safe.
inline void prove(const tenloom::Program& program) {
  const tenloom::CheckReport report = check(program);
  fmt::print("{}", to_string(report));
  if (report.verdict() != tenloom::Verdict::proved) throw tenloom::Error("the loops are not proved safe");
}

/// Throws unless the compiled function agrees with the reference evaluator, which is too slow for large sizes.
inline void compare(const tenloom::Function& function, const Array& input) {
  const std::string difference = compare_with_reference(function, {input});
  if (!difference.empty()) throw tenloom::Error(difference);
  fmt::print("the results agree with the reference evaluator\n");
}

/// The positive number that `text` spells, or else 0.
inline int parse_size(std::string_view text) {
  int size = 0;
  const bool is_whole = std::from_chars(text.begin(), text.end(), size).ptr == text.end();
  return is_whole ? std::max(size, 0) : 0;
}

}  // namespace support
