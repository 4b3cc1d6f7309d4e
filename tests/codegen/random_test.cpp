// Random programs, under random schedules and under the automatic one. TENLOOM_SEEDS=FIRST..END picks other seeds.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/random_programs.hpp"

namespace tenloom::testing {
namespace {

std::pair<std::uint64_t, std::uint64_t> seeds(std::uint64_t count) {
  std::pair<std::uint64_t, std::uint64_t> range{0, count};
  char dot = 0;
  if (const char* chosen = std::getenv("TENLOOM_SEEDS"))
    std::istringstream(chosen) >> range.first >> dot >> dot >> range.second;
  return range;
}

Harness::Backends backends_for(std::uint64_t seed) {
  return seed % 40 == 0 ? Harness::Backends::both : Harness::Backends::llvm;
}

std::string fault_at_random_sizes(const Harness& harness, const Function& function, Dice& dice) {
  for (int round = function.dimensions().empty() ? 1 : 4; round > 0; --round) {
    std::vector<DimensionValue> dimensions;
    std::string sizes;
    for (const std::string& name : function.dimensions()) {
      dimensions.push_back({name, dice.one_in(4) ? dice.between(0, 2) : dice.between(3, 35)});
      sizes += fmt::format(", {} = {}", name, dimensions.back().value);
    }
    std::vector<Array> inputs;
    for (const TenExpr& input : function.inputs())
      inputs.push_back(whole_numbers(input.dtype(), shape_at(input, dimensions), inputs.size()));
    const std::string fault = harness.fault(inputs, 1e-300, dimensions);
    if (!fault.empty()) return fault + sizes;
  }
  return "";
}

TEST_CASE("a schedule that is accepted gives the reference's answer") {
  const auto [first, end] = seeds(400);
  std::uint64_t accepted = 0;
  for (std::uint64_t seed = first; seed < end; ++seed) {
    Dice dice(seed);
    std::string steps;
    INFO("seed ", seed, "\n", steps);
    const Function function = random_function(dice);
    const Schedule schedule = random_schedule(function, dice, steps);
    const std::string target = dice.pick(runnable_targets());
    std::optional<Harness> harness;
    const std::string refusal = error_of([&] { harness.emplace(schedule, backends_for(seed), target); });
    if (refusal.starts_with("cannot tensorize")) continue;
    CHECK(refusal == "");
    if (harness) CHECK(fault_at_random_sizes(*harness, function, dice) == "");
    ++accepted;
  }
  CHECK(accepted >= (end - first) * 9 / 10);
}

TEST_CASE("the automatic schedule gives the reference's answer") {
  const auto [first, end] = seeds(250);
  for (std::uint64_t seed = first; seed < end; ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    const Function function = random_function(dice);
    const std::string target = dice.pick(runnable_targets());
    std::string fault;
    CHECK(error_of([&] {
            fault = fault_at_random_sizes(Harness(function, backends_for(seed), target), function, dice);
          }) == "");
    CHECK(fault == "");
  }
}

}  // namespace
}  // namespace tenloom::testing
