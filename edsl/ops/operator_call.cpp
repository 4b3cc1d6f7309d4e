#include "edsl/ops/operator_call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <tenloom/runtime/error.hpp>

#include "edsl/nodes.hpp"
#include "edsl/ops/indexing.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom {

void OperatorCall::refuse(const std::string& reason, const std::string& help) const {
  constexpr std::size_t most_shown = 8;
  std::vector<std::string> parts;
  for (const TenExpr& operand : std::span(operands).first(std::min(operands.size(), most_shown)))
    parts.push_back(describe(operand));
  if (operands.size() > most_shown) parts.push_back(fmt::format("{} more", operands.size() - most_shown));
  throw Error(fmt::format("{}{}{}: {}", name, parts.empty() ? "" : " of ", fmt::join(parts, " and "), reason), help);
}

std::string OperatorCall::stage(std::string_view part) const { return fmt::format("{}_{}", name, part); }

int OperatorCall::axis(int given, int rank) const {
  if (given < -rank || given >= rank) {
    refuse(fmt::format("there is no axis {}", given),
           rank == 0 ? "a scalar has no axes" : fmt::format("the axes run from {} to {}", -rank, rank - 1));
  }
  return given < 0 ? given + rank : given;
}

std::vector<int> OperatorCall::axes(const std::vector<int>& given, int rank) const {
  std::vector<int> positions;
  for (const int one : given) {
    const int position = axis(one, rank);
    if (is_among(position, positions))
      refuse(fmt::format("[{}] lists axis {} twice", fmt::join(given, ", "), position));
    positions.push_back(position);
  }
  return positions;
}

std::vector<int> OperatorCall::sorted_axes(const AxisList& given, int rank) const {
  std::vector<int> positions = given.axes ? axes(*given.axes, rank) : axes_from(0, rank);
  std::ranges::sort(positions);
  return positions;
}

void OperatorCall::check_same_types() const {
  const auto [least, most] = std::ranges::minmax_element(operands, {}, &TenExpr::dtype);
  if (least->dtype() != most->dtype())
    refuse("the types differ", fmt::format("cast {} to {}", least->name(), name_of(most->dtype())));
}

void OperatorCall::check_floats() const {
  for (const TenExpr& operand : operands) {
    if (!is_float(operand.dtype())) refuse("it takes floats", fmt::format("cast {} to f32 or f64", operand.name()));
  }
  check_same_types();
}

void OperatorCall::check_extents(std::string_view option, const ShapeExpr& shape) const {
  if (std::ranges::any_of(shape, is_surely_negative))
    refuse(fmt::format("{} cannot be negative, but is {}", option, to_string(shape)));
}

void OperatorCall::check_range(std::string_view option, std::int64_t value, std::int64_t least) const {
  if (value < least) refuse(fmt::format("{} must be at least {}, but is {}", option, least, value));
  if (value > INT32_MAX) refuse(fmt::format("{} must be below 2^31, but is {}", option, value));
}

void OperatorCall::check_range(std::string_view option, const PerAxis& values, std::int64_t least, int rank) const {
  if (values.values.size() != 1 && std::ssize(values.values) != rank) {
    refuse(fmt::format("{} must be one number{}, but is [{}]", option,
                       rank == 1 ? "" : fmt::format(", or one for each of {} axes", rank),
                       fmt::join(values.values, ", ")));
  }
  for (const std::int64_t value : values.values) check_range(option, value, least);
}

Expr OperatorCall::scalar(std::string_view option, const Expr& value, DType type) const {
  if (!value->is_weak && value.dtype() != type)
    refuse(fmt::format("the {} is {}", option, name_of(value.dtype())), fmt::format("cast it to {}", name_of(type)));
  try {
    return settle(value, type);
  } catch (const Error& error) {
    refuse(error.message(), error.help());
  }
}

}  // namespace tenloom
