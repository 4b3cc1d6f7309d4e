#pragma once

// The operators of the text language, in a table for each family: `movement_operators` is in movement_rows.cpp.

#include <span>
#include <string_view>

#include <tenloom/edsl/operators/options.hpp>

#include "edsl/text/call.hpp"

namespace tenloom::text {

struct Operator {
  std::string_view name;
  std::string_view parameters;  ///< As Call takes them.
  Value (*run)(const Call&);
};

/// A reduction of a scalar, as in `sum(k: n, a[k])`. Its parameters are those after the axes.
struct Reduction {
  std::string_view name;
  std::string_view parameters;
  Value (*run)(const Call&, const std::vector<Axis>&);
};

std::span<const Operator> basic_operators();
std::span<const Operator> movement_operators();
std::span<const Operator> linear_operators();
std::span<const Operator> network_operators();
std::span<const Operator> reduction_operators();
/// Those that make scatters, loops, branches or derivatives. They are refused at once where a scalar is wanted.
std::span<const Operator> structural_operators();
std::span<const Reduction> scalar_reductions();

inline AxisList axis_list(const Call& call, std::string_view parameter = "axis") {
  const std::optional<std::vector<int>> axes = call.axes(parameter);
  return axes ? AxisList(*axes) : AxisList();
}

inline PerAxis per_axis(const Call& call, std::string_view parameter, const PerAxis& fallback) {
  return call.integers(parameter).value_or(fallback.values);
}

}  // namespace tenloom::text
