#include <fmt/format.h>

#include <tenloom/edsl/operators.hpp>
#include <tenloom/runtime/error.hpp>

#include "edsl/nodes.hpp"
#include "edsl/ops/broadcast.hpp"

namespace tenloom {
namespace {

using Value = std::variant<Expr, TenExpr>;

[[noreturn]] void refuse(Op op, std::span<const Value> operands, const Error& reason) {
  std::vector<std::string> descriptions;
  for (const Value& operand : operands) {
    const auto* tensor = std::get_if<TenExpr>(&operand);
    descriptions.push_back(tensor ? describe(*tensor) : "a scalar");
  }
  throw Error(fmt::format("{} of {}: {}", info(op).name, fmt::join(descriptions, " and "), reason.message()),
              reason.help());
}

ShapeExpr common_shape(Op op, std::span<const Value> operands) {
  std::optional<ShapeExpr> shape = ShapeExpr();
  for (const Value& operand : operands) {
    if (const auto* tensor = std::get_if<TenExpr>(&operand)) shape = broadcast(*shape, tensor->shape());
    if (!shape) refuse(op, operands, Error("the shapes do not broadcast", broadcast_rule));
  }
  return *shape;
}

}  // namespace

TenExpr apply_elementwise(Op op, const std::vector<Value>& operands, std::optional<DType> type) {
  const ShapeExpr shape = common_shape(op, operands);
  return compute(std::string(info(op).name), shape, {}, [&](const std::vector<Expr>& point) {
    std::vector<Expr> elements;
    for (const Value& operand : operands) {
      const auto* tensor = std::get_if<TenExpr>(&operand);
      elements.push_back(tensor ? (*tensor)(broadcast_indices(tensor->shape(), shape, point))
                                : std::get<Expr>(operand));
    }
    try {
      return apply(op, std::move(elements), type);
    } catch (const Error& error) {
      refuse(op, operands, error);
    }
  });
}

Expr relu(const Expr& x) {
  if (x.dtype() == boolean) throw Error("relu takes numbers, not bool", "cast it to an integer or float type");
  return max(x, 0);
}

TenExpr relu(const TenExpr& x) {
  if (x.dtype() == boolean) {
    throw Error(fmt::format("relu takes numbers, not {}", describe(x)), "cast it to an integer or float type");
  }
  return compute("relu", x.shape(), {}, [&](const std::vector<Expr>& point) { return relu(x(point)); });
}

}  // namespace tenloom
