#include <tenloom/tenloom.hpp>

#include "tests/edsl/checks.hpp"

namespace tenloom::testing {
namespace {

TEST_CASE("a call's dimensions and trial inputs can be had with no kernel") {
  const Function function =
      parse("def f(x: f32[2 * n], at: i32[3], m: dim) -> y { y[i: m] = f32(at[0]) + sum(k: n, x[k]) }")
          .back()
          .function();
  CHECK(free_dimensions(function) == std::vector<std::string>{"m"});

  const std::vector<Array> inputs = seeded_inputs(function, {{"m", 1}, {"n", 50}});
  REQUIRE(inputs[0].size() == 100);
  CHECK(std::ranges::min(inputs[0].values<float>()) < -0.5);
  CHECK(std::ranges::max(inputs[0].values<float>()) <= 1);
  CHECK(
      std::ranges::equal(inputs[0].values<float>(), seeded_inputs(function, {{"m", 9}, {"n", 50}})[0].values<float>()));

  const std::vector<DimensionValue> sizes = infer_dimensions(function, inputs, {{"m", 7}});
  REQUIRE(sizes.size() == 2);
  CHECK((sizes[0].name == "n" && sizes[0].value == 50 && sizes[1].value == 7));
  CHECK_REFUSED(infer_dimensions(function, {inputs[0]}), "2 inputs");
}

}  // namespace
}  // namespace tenloom::testing
