#include <fmt/format.h>

#include <numbers>

#include <tenloom/edsl/operators/movement.hpp>
#include <tenloom/edsl/operators/networks.hpp>
#include <tenloom/runtime/error.hpp>

#include "edsl/nodes.hpp"
#include "edsl/ops/broadcast.hpp"
#include "edsl/ops/operator_call.hpp"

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

void check_float(std::string_view name, const Expr& x) {
  if (!is_float(x.dtype()))
    throw Error(fmt::format("{} takes floats, not {}", name, name_of(x.dtype())), "cast it to f32 or f64");
}

}  // namespace

TenExpr detail::apply_elementwise(Op op, const std::vector<Value>& operands, std::optional<DType> type) {
  return elementwise(info(op).name, op, operands, type);
}

TenExpr where(const TenExpr& condition, const Value& if_true, const Value& if_false) {
  return elementwise("where", Op::select, {condition, if_true, if_false}, {});
}

Expr relu(const Expr& x) {
  if (x.dtype() == boolean) throw Error("relu takes numbers, not bool", "cast it to an integer or float type");
  return is_float(x.dtype()) ? select(x <= 0, 0, x) : max(x, 0);
}

TenExpr relu(const TenExpr& x) {
  if (x.dtype() == boolean) {
    throw Error(fmt::format("relu takes numbers, not {}", describe(x)), "cast it to an integer or float type");
  }
  return compute("relu", x.shape(), {}, [&](const std::vector<Expr>& point) { return relu(x(point)); });
}

Expr gelu(const Expr& x, Approximation approximate) {
  using std::numbers::sqrt2;
  check_float("gelu", x);
  if (approximate == Approximation::none) return 0.5 * x * (1 + erf(x * (sqrt2 / 2)));
  return 0.5 * x * (1 + tanh(sqrt2 * std::numbers::inv_sqrtpi * (x + 0.044715 * (x * x * x))));
}

TenExpr gelu(const TenExpr& x, Approximation approximate) {
  OperatorCall{"gelu", {x}}.check_floats();
  return compute("gelu", x.shape(), {}, [&](const std::vector<Expr>& point) { return gelu(x(point), approximate); });
}

Expr silu(const Expr& x) {
  check_float("silu", x);
  return x * sigmoid(x);
}

TenExpr silu(const TenExpr& x) {
  OperatorCall{"silu", {x}}.check_floats();
  return compute("silu", x.shape(), {}, [&](const std::vector<Expr>& point) { return silu(x(point)); });
}

}  // namespace tenloom
