#include "bench/math.hpp"

#include <cmath>

#include <fmt/core.h>

#include "bench/arrays.hpp"
#include "bench/sleef.hpp"
#include "edsl/op.hpp"

namespace tenloom::bench {
namespace {

/// Enough to hide the cost of a call, and well within L2.
constexpr std::int64_t math_elements = 16384;

/// The arguments are ordinary ones, which keep both sides on their fastest paths.
Problem prepare(Op op) {
  std::vector<Array> inputs = {random_array(f32, {math_elements}, 1, 2)};
  std::vector<TenExpr> parameters = {placeholder("x", f32, {math_elements})};
  if (op == Op::log || op == Op::log1p || op == Op::pow) {
    for (float& value : inputs[0].mutable_values<float>()) value = std::abs(value);
  }
  if (op == Op::pow) {
    inputs.push_back(random_array(f32, {math_elements}, 2));
    parameters.push_back(placeholder("y", f32, {math_elements}));
  }
  const TenExpr result = apply_elementwise(op, {parameters.begin(), parameters.end()});
  return {.program = Function("math", parameters, {result}), .inputs = inputs, .peers = {sleef_function(op, inputs)}};
}

}  // namespace

Row math_row(Op op) {
  return {.family = "math",
          .name = fmt::format("{} {} f32, 1 thread", info(op).name, math_elements),
          .type = f32,
          .is_serial = true,
          .prepare = [op] { return prepare(op); }};
}

}  // namespace tenloom::bench
