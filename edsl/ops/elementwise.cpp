// A scalar operation at each element of tensors, which are broadcast.

#include <fmt/format.h>

#include <tenloom/edsl/operators/movement.hpp>
#include <tenloom/runtime/error.hpp>

#include "edsl/nodes.hpp"
#include "edsl/ops/broadcast.hpp"

namespace tenloom {
namespace {

using Value = std::variant<Expr, TenExpr>;

[[noreturn]] void refuse(std::string_view name, std::span<const Value> operands, const Error& reason) {
  std::vector<std::string> descriptions;
  for (const Value& operand : operands) {
    const auto* tensor = std::get_if<TenExpr>(&operand);
    descriptions.push_back(tensor ? describe(*tensor) : "a scalar");
  }
  throw Error(fmt::format("{} of {}: {}", name, fmt::join(descriptions, " and "), reason.message()), reason.help());
}

ShapeExpr common_shape(std::string_view name, std::span<const Value> operands) {
  std::optional<ShapeExpr> shape = ShapeExpr();
  for (const Value& operand : operands) {
    if (const auto* tensor = std::get_if<TenExpr>(&operand)) shape = broadcast(*shape, tensor->shape());
    if (!shape) refuse(name, operands, Error("the shapes do not broadcast", broadcast_rule));
  }
  return *shape;
}

TenExpr elementwise(std::string_view name, Op op, const std::vector<Value>& operands, std::optional<DType> type) {
  const ShapeExpr shape = common_shape(name, operands);
  return compute(std::string(name), shape, {}, [&](const std::vector<Expr>& point) {
    std::vector<Expr> elements;
    for (const Value& operand : operands) {
      const auto* tensor = std::get_if<TenExpr>(&operand);
      elements.push_back(tensor ? (*tensor)(broadcast_indices(tensor->shape(), shape, point))
                                : std::get<Expr>(operand));
    }
    try {
      return apply(op, std::move(elements), type);
    } catch (const Error& error) {
      refuse(name, operands, error);
    }
  });
}

}  // namespace

TenExpr detail::apply_elementwise(Op op, const std::vector<Value>& operands, std::optional<DType> type) {
  return elementwise(info(op).name, op, operands, type);
}

TenExpr where(const TenExpr& condition, const Value& if_true, const Value& if_false) {
  return elementwise("where", Op::select, {condition, if_true, if_false}, {});
}

}  // namespace tenloom
