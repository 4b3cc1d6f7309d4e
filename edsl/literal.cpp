#include "edsl/literal.hpp"

#include <fmt/format.h>

#include <cmath>

#include <tenloom/runtime/error.hpp>

#include "edsl/traverse.hpp"
#include "runtime/embedded/float_mode.hpp"

namespace tenloom {
namespace {

bool fits(__int128 value, DType type) {
  const auto widened = [](const Scalar& scalar) { return scalar.as<__int128>(); };
  return value >= widened(Scalar::lowest(type)) && value <= widened(Scalar::highest(type));
}

Scalar value_in(const node::Literal& literal, DType type) {
  if (is_float(type)) return type == f32 ? Scalar::of(f32, literal.as_f32) : Scalar::of(type, literal.as_f64);
  std::optional<__int128> whole = literal.whole;
  if (!whole && std::abs(literal.as_f64) <= 0x1p53 && std::trunc(literal.as_f64) == literal.as_f64) {
    whole = static_cast<__int128>(literal.as_f64);
  }
  if (whole && fits(*whole, type)) return Scalar::of(type, *whole);
  const std::string text = whole ? fmt::to_string(*whole) : fmt::to_string(literal.as_f64);
  throw Error(fmt::format("the literal {} does not fit {}, the type of its neighbour", text, name_of(type)),
              fmt::format("cast the other operand to a type that holds it, such as {}", !whole              ? "f32"
                                                                                        : fits(*whole, i64) ? "i64"
                                                                                                            : "u64"));
}

std::optional<Expr> fold_whole(Op op, __int128 a, __int128 b) {
  __int128 result = 0;
  if (op == Op::mul && __builtin_mul_overflow(a, b, &result)) return std::nullopt;
  // A division that leaves a remainder floors. It becomes an `i64`, so that `x * (1 / 2)` is no silent zero.
  if (op == Op::div && (b == 0 || a % b != 0)) return std::nullopt;
  if (op != Op::mul) result = op == Op::add ? a + b : op == Op::sub ? a - b : op == Op::div ? a / b : -a;
  return fits(result, i64) || fits(result, u64) ? std::optional(whole_literal(result)) : std::nullopt;
}

}  // namespace

Expr whole_literal(__int128 value) {
  const embedded::DefaultFloatMode mode;
  return make_expr(i64, node::Literal{value, static_cast<double>(value), static_cast<float>(value)});
}

Expr real_literal(double as_f64, float as_f32) { return make_expr(f32, node::Literal{std::nullopt, as_f64, as_f32}); }

Expr Expr::from_bool(bool value) { return make_constant(Scalar::of(boolean, value)); }
Expr Expr::from_real(double value) {
  const embedded::DefaultFloatMode mode;
  const volatile double once_set = value;  // A value in a register could be rounded before the mode changes.
  return real_literal(value, static_cast<float>(once_set));
}
Expr Expr::from_signed(std::int64_t value) { return whole_literal(value); }
Expr Expr::from_unsigned(std::uint64_t value) { return whole_literal(value); }

std::optional<Expr> fold_literals(Op op, std::span<const Expr> operands) {
  if (op != Op::add && op != Op::sub && op != Op::mul && op != Op::div && op != Op::neg) return std::nullopt;
  const auto* a = operands.front()->as<node::Literal>();
  const auto* b = operands.back()->as<node::Literal>();
  if (!a || !b) return std::nullopt;
  if (a->whole && b->whole) return fold_whole(op, *a->whole, *b->whole);
  const embedded::DefaultFloatMode mode;
  switch (op) {
    case Op::add: return a->as_f64 + b->as_f64;
    case Op::sub: return a->as_f64 - b->as_f64;
    case Op::mul: return a->as_f64 * b->as_f64;
    case Op::div: return a->as_f64 / b->as_f64;
    default: return real_literal(-a->as_f64, -a->as_f32);
  }
}

Expr settle(const Expr& expr, DType type) {
  if (!expr->is_weak) return expr;
  const embedded::DefaultFloatMode mode;
  const auto settle_node = [&](const Expr& weak, std::vector<Expr> operands) {
    if (const auto* literal = weak->as<node::Literal>()) return make_constant(value_in(*literal, type));
    if (!weak->is(Op::select) && !is_float(type)) {
      throw Error(
          fmt::format("a float that is computed from literals cannot be {}, the type of its neighbour", name_of(type)),
          "cast one side");
    }
    return make_expr(type, weak->kind, std::move(operands));
  };
  return transform({&expr, 1}, settle_node, [](const Expr& part) { return part->is_weak; })[0];
}

Expr settle(const Expr& expr) { return settle(expr, expr.dtype()); }

}  // namespace tenloom
