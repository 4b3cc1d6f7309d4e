// Runs every f32 through the unary polynomials, on each target that this CPU runs, and prints the worst errors.
//
// usage: tenloom_sweep [--step N] [FUNCTION...]      With a step, it takes only every Nth magnitude.
// Exits with 0; with 1 if an error is above 4 ulp; or with 2 for wrong usage.

#include <bit>
#include <charconv>
#include <cstdio>
#include <functional>
#include <span>
#include <vector>

#include <fmt/core.h>

#include <tenloom/tenloom.hpp>

#include "edsl/op.hpp"
#include "runtime/target.hpp"
#include "tests/codegen/math_reference.hpp"

namespace tenloom::testing {
namespace {

/// Magnitudes to a call, each of which is given with both signs.
constexpr std::int64_t block = 1024;

constexpr std::array all_functions = {Op::exp, Op::expm1, Op::log,     Op::log1p, Op::sin,
                                      Op::cos, Op::tanh,  Op::sigmoid, Op::erf,   Op::erfc};

using Floats = std::span<const float, 2 * block>;
using Doubles = std::span<double, 2 * block>;

/// The true values for inputs of one sign and rising magnitude. Most floats are tiny, huge or outside the domain, and
/// the library is asked about those only at the ends of the block.
void find_truths(Op op, std::span<const float, block> inputs, std::span<double, block> truths) {
  const double first = inputs.front();
  const double last = inputs.back();
  const auto at_first = true_value(op, first);
  const auto at_last = true_value(op, last);
  const bool is_monotonic = op != Op::sin && op != Op::cos;
  if (std::isnan(at_first) || (is_monotonic && at_first == at_last)) {
    std::ranges::fill(truths, at_first);
  } else if (op != Op::log && first != 0 && std::abs(last) < 0x1p-32 && last / first < 2) {
    // So near 0, the function is a straight line to a small fraction of an ulp.
    const double slope = (at_last - at_first) / (last - first);
    std::ranges::transform(inputs, truths.begin(), [&](double x) { return at_first + slope * (x - first); });
  } else {
    std::ranges::transform(inputs, truths.begin(), [&](double x) { return true_value(op, x); });
  }
}

/// The same for magnitudes that are followed by their negations.
void find_truths_of_both_signs(Op op, Floats inputs, Doubles truths) {
  find_truths(op, inputs.first<block>(), truths.first<block>());
  if (op == Op::sin || op == Op::tanh || op == Op::erf)
    std::ranges::transform(truths.first<block>(), truths.begin() + block, std::negate());
  else if (op == Op::cos)
    std::ranges::copy(truths.first<block>(), truths.begin() + block);
  else
    find_truths(op, inputs.last<block>(), truths.last<block>());
}

/// Whether every result is correctly rounded, as in most blocks. This loop vectorises.
bool are_all_nearest(Floats results, Doubles truths) {
  int misses = 0;
  for (std::size_t at = 0; at < results.size(); ++at) {
    const auto nearest = static_cast<float>(truths[at]);
    const int differs = std::bit_cast<int>(results[at]) != std::bit_cast<int>(nearest);
    misses += differs & ~(int{std::isnan(results[at])} & int{std::isnan(nearest)});
  }
  return misses == 0;
}

struct Trial {
  std::string_view target;
  Kernel kernel;
  double worst = 0.5;  ///< What rounding alone costs.
  float worst_at = 0;

  void note(Floats inputs, Floats results, Doubles truths) {
    if (are_all_nearest(results, truths)) return;
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      // Most results pass one of these cheap tests. An ulp is more than 2^-24 of the value.
      const float got = results[at];
      if (std::abs(got - truths[at]) < worst * 0x1p-24 * std::abs(truths[at]) && std::abs(truths[at]) < 0x1p127)
        continue;
      if (std::bit_cast<std::uint32_t>(got) == std::bit_cast<std::uint32_t>(static_cast<float>(truths[at]))) continue;
      const double error = ulps_between(got, truths[at]);
      if (error <= worst) continue;
      worst = error;
      worst_at = inputs[at];
    }
  }
};

/// Whether the function is within bounds on every target.
bool sweep(Op op, std::int64_t step) {
  const TenExpr x = placeholder("x", f32, {2 * block});
  const Function function("sweep", {x}, {apply_elementwise(op, {x})});
  std::vector<Trial> trials;
  for (const Target& target : all_targets()) {
    if (runs_here(target))
      trials.push_back({target.name, jit(function, {.target = std::string(target.name), .threads = 1})});
  }

  const Array input(f32, {2 * block});
  const Array output(f32, {2 * block});
  const std::span<float> inputs = input.mutable_values<float>();
  std::vector<double> truths(inputs.size());
  for (std::int64_t first = 0; first < std::int64_t{1} << 31; first += block * step) {
    for (std::int64_t at = 0; at < block; ++at) {
      inputs[at] =
          std::bit_cast<float>(static_cast<std::int32_t>(std::min<std::int64_t>(first + at * step, INT32_MAX)));
      inputs[block + at] = -inputs[at];
    }
    find_truths_of_both_signs(op, Floats(inputs), Doubles(truths));
    for (Trial& trial : trials) {
      trial.kernel.into({input}, {output});
      trial.note(Floats(inputs), Floats(output.values<float>()), Doubles(truths));
    }
  }

  for (const Trial& trial : trials)
    fmt::print("{:<8} {:<8} {:.3f} ulp at {}\n", info(op).name, trial.target, trial.worst, trial.worst_at);
  std::fflush(stdout);
  return std::ranges::all_of(trials, [](const Trial& trial) { return trial.worst <= most_ulps; });
}

int run(std::span<char* const> arguments) {
  int step = 1;
  std::vector<Op> functions;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::string_view word = arguments[at];
    if (const std::optional<Op> op = op_named(word); op && std::ranges::count(all_functions, *op) > 0) {
      functions.push_back(*op);
      continue;
    }
    const std::string_view number = word == "--step" && ++at < arguments.size() ? arguments[at] : "";
    const auto [end, error] = std::from_chars(number.begin(), number.end(), step);
    if (error != std::errc{} || end != number.end() || step < 1) {
      fmt::print(stderr, "tenloom_sweep: cannot use '{}'\nusage: tenloom_sweep [--step N] [FUNCTION...]\n", word);
      return 2;
    }
  }
  if (functions.empty()) functions.assign(all_functions.begin(), all_functions.end());
  bool passes = true;
  for (const Op op : functions) passes &= sweep(op, step);
  return passes ? 0 : 1;
}

}  // namespace
}  // namespace tenloom::testing

int main(int count, char** arguments) { return tenloom::testing::run({arguments + 1, arguments + count}); }
