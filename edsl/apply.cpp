// The type rules of the scalar operations.

#include <fmt/format.h>

#include <algorithm>

#include <tenloom/runtime/error.hpp>

#include "edsl/literal.hpp"
#include "edsl/nodes.hpp"

namespace tenloom {
namespace {

std::string spelling(Op op) { return std::string(info(op).symbol.empty() ? info(op).name : info(op).symbol); }

/// "f32", or "f32 (from a)" where one tensor is plainly the source.
std::string describe_type(const Expr& expr) {
  const auto* read = expr->as<node::Read>();
  return fmt::format("{}{}", name_of(expr.dtype()), read ? fmt::format(" (from {})", read->tensor.name()) : "");
}

/// The one type of `operands`, which literals take from the others.
DType common_type(Op op, std::span<const Expr> operands) {
  const Expr* typed = nullptr;
  for (const Expr& operand : operands) {
    if (operand->is_weak) continue;
    if (typed && typed->dtype() != operand.dtype()) {
      const std::string_view wider = name_of(std::max(typed->dtype(), operand.dtype()));
      throw Error(fmt::format("`{}` cannot mix {} and {}", spelling(op), describe_type(*typed), describe_type(operand)),
                  fmt::format("cast one side: {0}(x) in text, or cast({0}, x) in C++", wider));
    }
    typed = &operand;
  }
  if (typed) return typed->dtype();
  const OpClass op_class = info(op).op_class;
  const bool any_real = std::ranges::any_of(operands, [](const Expr& operand) { return is_float(operand.dtype()); });
  return any_real || op_class == OpClass::real || op_class == OpClass::library ? f32 : i64;
}

void require_class(Op op, DType type, const Expr& example) {
  const auto require = [&](bool holds, const char* wanted, const char* remedy) {
    if (holds) return;
    throw Error(fmt::format("`{}` takes {}, not {}", spelling(op), wanted, describe_type(example)), remedy);
  };
  switch (info(op).op_class) {
    case OpClass::number: return require(type != boolean, "numbers", "cast it to an integer or float type");
    case OpClass::real:
    case OpClass::library: return require(is_float(type), "floats", "cast it to f32 or f64");
    case OpClass::bits: return require(!is_float(type), "integers or bools", "cast or bitcast it to an integer type");
    case OpClass::integer: return require(is_integer(type), "integers", "cast it to an integer type");
    case OpClass::logical: return require(type == boolean, "bools", "compare it, as in x != 0");
    default: return;
  }
}

Expr converted(Op op, const Expr& given, DType type) {
  Expr value = given;
  if (given->is_weak) {
    // Straight to a float type, so that a literal rounds once.
    const auto* literal = given->as<node::Literal>();
    const bool is_huge = literal && literal->whole > INT64_MAX;
    const DType wide = is_float(given.dtype()) ? f64 : is_huge ? u64 : i64;
    value = op == Op::bitcast ? settle(given) : settle(given, is_float(type) ? type : wide);
  }
  if (value.dtype() == type) return value;
  if (op == Op::bitcast && (size_of(type) != size_of(value.dtype()) || type == boolean || value.dtype() == boolean)) {
    throw Error(fmt::format("cannot bitcast {} to {}", describe_type(value), name_of(type)),
                "bitcast takes two number types of one size");
  }
  if (op == Op::saturate && !is_integer(type)) {
    throw Error(fmt::format("saturate gives an integer type, not {}", name_of(type)), "use a cast");
  }
  if (op == Op::saturate && !is_integer(value.dtype())) op = Op::cast;
  return make_expr(type, node::Operation{op}, {value});
}

}  // namespace

Expr detail::apply(Op op, std::vector<Expr> operands, std::optional<DType> type) {
  const OpClass op_class = info(op).op_class;
  if (op >= Op::truncating_div || (op_class == OpClass::conversion) != type.has_value()) {
    throw Error(fmt::format("`{}` cannot be applied {} a type", spelling(op), type ? "with" : "without"));
  }
  if (std::ssize(operands) != info(op).arity) {
    throw Error(fmt::format("`{}` takes {} operands, not {}", spelling(op), info(op).arity, operands.size()));
  }
  if (type) return converted(op, operands[0], *type);
  if (op == Op::stop_gradient && (operands[0]->is_weak || !is_float(operands[0].dtype()))) return operands[0];
  if (std::optional<Expr> folded = fold_literals(op, operands)) return *folded;

  if (op == Op::select && operands[0].dtype() != boolean) {
    throw Error(fmt::format("the condition of `select` must be a bool, not {}", describe_type(operands[0])),
                "compare it, as in x != 0");
  }
  const std::span<Expr> alike = std::span(operands).subspan(op == Op::select ? 1 : 0);
  const DType common = common_type(op, alike);
  const auto is_real_literal = [](const Expr& operand) { return operand->is_weak && is_float(operand.dtype()); };
  if (op == Op::div && is_integer(common) && std::ranges::any_of(alike, is_real_literal)) {
    throw Error(fmt::format("`/` of {} and a float literal is ambiguous", name_of(common)),
                "cast the integer to f32 to divide exactly, or write a whole number to divide and floor");
  }
  // So `sqrt(2.0)` suits any float, as `2.0` does.
  const bool stays_weak = std::ranges::all_of(alike, [](const Expr& operand) { return operand->is_weak; }) &&
                          (op == Op::select || (is_float(common) && op_class != OpClass::comparison));
  if (!stays_weak) {
    for (Expr& operand : alike) operand = settle(operand, common);
  }
  require_class(op, common, alike[0]);
  // Conditions are often gathered from `true`.
  const auto* first = operands[0]->as<node::Constant>();
  if (op == Op::logical_and && first && first->value.as<bool>()) return operands[1];
  return make_expr(op_class == OpClass::comparison ? boolean : common, node::Operation{op}, std::move(operands));
}

}  // namespace tenloom
