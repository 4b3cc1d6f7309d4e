#include "tests/support/gradients.hpp"

#include <fmt/format.h>

#include <cmath>

#include "edsl/axes.hpp"
#include "edsl/graph.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace tenloom::testing {
namespace {

TenExpr weighted_sum(const Function& function) {
  Expr total = cast(f64, 0);
  int seed = 0;
  for (const TenExpr& output : function.outputs()) {
    if (!is_float(output.dtype())) continue;
    std::vector<Axis> axes;
    for (const DimExpr& extent : output.shape()) axes.push_back(reduce_axis("k", extent));
    const Expr weight = cast(f64, (flat_offset(axes) * 7 + ++seed) % 11) * 0.25 - 1.125;
    const Expr element = cast(f64, output({axes.begin(), axes.end()}));
    total = total + sum(select(abs(element) < HUGE_VAL, element * weight, 0), axes);
  }
  return make_compute("total", {}, {total});
}

Function with_new_outputs(const Function& function, const Tensors& outputs) {
  return complete({.name = function.name(),
                   .inputs = function.inputs(),
                   .outputs = outputs,
                   .dimensions = function.graph().dimensions});
}

}  // namespace

Function gradient_function(const Function& function) {
  Tensors floats = function.inputs();
  std::erase_if(floats, [](const TenExpr& input) { return !is_float(input.dtype()); });
  return with_new_outputs(function, differentiate(weighted_sum(function), floats));
}

std::string gradient_fault(const Function& function, const std::vector<Array>& inputs,
                           const std::vector<DimensionValue>& dimensions) {
  constexpr double step = 1e-6;
  const Function total = with_new_outputs(function, {weighted_sum(function)});
  const std::vector<Array> gradients = jit(gradient_function(function)).run(inputs, {.dimensions = dimensions});
  auto gradient = gradients.begin();
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (!is_float(inputs[input].dtype())) continue;
    const Array direction = random_values(f64, {inputs[input].size()}, 100 + input);
    const auto total_at = [&](double distance) {
      std::vector<Array> moved = inputs;
      moved[input] = inputs[input].clone();
      for (std::int64_t i = 0; i < direction.size(); ++i)
        moved[input].mutable_values<double>()[i] += distance * direction.values<double>()[i];
      return evaluate(total, moved, dimensions)[0].values<double>()[0];
    };
    double slope = 0;
    double scale = 1;
    for (std::int64_t i = 0; i < direction.size(); ++i) {
      const double term = gradient->values<double>()[i] * direction.values<double>()[i];
      slope += term;
      scale += std::abs(term);
    }
    ++gradient;
    const double expected = (total_at(step) - total_at(-step)) / (2 * step);
    if (std::abs(slope - expected) <= 1e-6 * scale + 1e-9 * std::abs(total_at(0))) continue;
    return fmt::format("the slope by {} is {}, but differences give {}", function.inputs()[input].name(), slope,
                       expected);
  }
  return "";
}

std::vector<Array> inputs_for(const Function& function, const std::vector<DimensionValue>& dimensions,
                              std::uint64_t seed) {
  std::vector<Array> inputs;
  for (const TenExpr& input : function.inputs()) {
    const std::vector<std::int64_t> shape = shape_at(input, dimensions);
    const Array& values = inputs.emplace_back(is_float(input.dtype()) ? random_values(input.dtype(), shape, ++seed)
                                                                      : whole_numbers(input.dtype(), shape, ++seed, 2));
    visit_dtype(input.dtype(), [&]<class T>(T) {
      if constexpr (std::is_signed_v<T> && std::is_integral_v<T>) {
        for (T& value : values.mutable_values<T>()) value = static_cast<T>(std::abs(value));
      }
    });
  }
  return inputs;
}

}  // namespace tenloom::testing
