#pragma once

// The operators of the text language, in a table for each family.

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

std::span<const Operator> movement_operators();
std::span<const Operator> linear_operators();
std::span<const Operator> network_operators();
std::span<const Operator> reduction_operators();

inline AxisList axis_list(const Call& call, std::string_view parameter = "axis") {
  const std::optional<std::vector<int>> axes = call.axes(parameter);
  return axes ? AxisList(*axes) : AxisList();
}

inline PerAxis per_axis(const Call& call, std::string_view parameter, const PerAxis& fallback) {
  return call.integers(parameter).value_or(fallback.values);
}

}  // namespace tenloom::text
