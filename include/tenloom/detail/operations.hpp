#pragma once

// What the functions of arithmetic.hpp are made of.

#include <concepts>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include <tenloom/edsl/expr.hpp>
#include <tenloom/edsl/tensor.hpp>

namespace tenloom::detail {

// clang-format off
/// The scalar operations. docs/language.md says what each means.
enum class Op : std::uint8_t {
  // Numbers. `div` and `mod` of integers floor; `round` takes ties to even.
  add, sub, mul, div, mod, neg, abs, min, max, stop_gradient,
  // Floats, exact or correctly rounded.
  fma, sqrt, floor, ceil, trunc, round,
  // Floats, within 4 ulp.
  exp, exp2, expm1, log, log2, log10, log1p, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh,
  erf, erfc, sigmoid, cbrt, pow, atan2, fmod,
  // Integers and bool; shifts take integers only.
  bit_and, bit_or, bit_xor, bit_not, shift_left, shift_right,
  // Comparisons.
  equal, not_equal, less, less_equal,
  // Lazy: only the first operand is always evaluated.
  logical_and, logical_or, select,
  logical_not,
  // Conversions, to the type of the result.
  cast, saturate, bitcast,
  // Integer division as the hardware does it. Only the loop IR has these.
  truncating_div, truncating_mod,
};
// clang-format on

/// `op` of `operands`. A conversion needs `type`, and nothing else takes one.
Expr apply(Op op, std::vector<Expr> operands, std::optional<DType> type = {});
TenExpr apply_elementwise(Op op, const std::vector<std::variant<Expr, TenExpr>>& operands,
                          std::optional<DType> type = {});

/// Scalars or tensors.
template <class... T>
concept Values = ((std::convertible_to<T, Expr> || std::same_as<T, TenExpr>) && ...);
/// Values that are not all plain numbers.
template <class... T>
concept Operands = Values<T...> && !(std::is_arithmetic_v<T> && ...);
/// Operands that are not all sizes, which have arithmetic of their own.
template <class... T>
concept NotSizes = Operands<T...> && !(std::convertible_to<T, DimExpr> && ...);

template <class... T>
auto convert(Op op, std::optional<DType> type, const T&... operands) {
  if constexpr ((std::same_as<T, TenExpr> || ...))
    return apply_elementwise(op, {operands...}, type);
  else
    return detail::apply(op, {Expr(operands)...}, type);
}
template <class... T>
auto call(Op op, const T&... operands) {
  return convert(op, std::nullopt, operands...);
}

}  // namespace tenloom::detail
