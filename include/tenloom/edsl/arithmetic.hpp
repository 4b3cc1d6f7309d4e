#pragma once

// The scalar operations. Each works on scalars (Expr, Axis, DimExpr and numbers), giving an Expr; and element by
// element on tensors, mixed with scalars and broadcast as in NumPy, giving a TenExpr. Operands must have one type.

#include <concepts>
#include <optional>
#include <variant>
#include <vector>

#include <tenloom/edsl/expr.hpp>
#include <tenloom/edsl/op.hpp>
#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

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

namespace detail {
template <class... T>
auto convert(Op op, std::optional<DType> type, const T&... operands) {
  if constexpr ((std::same_as<T, TenExpr> || ...))
    return apply_elementwise(op, {operands...}, type);
  else
    return tenloom::apply(op, {Expr(operands)...}, type);
}
template <class... T>
auto call(Op op, const T&... operands) {
  return convert(op, std::nullopt, operands...);
}
}  // namespace detail

// clang-format off

/// Integers wrap. `/` of integers floors, `%` has the sign of the divisor, and both give 0 for a zero integer divisor.
template <class A, NotSizes<A> B> auto operator+(const A& a, const B& b) { return detail::call(Op::add, a, b); }
template <class A, NotSizes<A> B> auto operator-(const A& a, const B& b) { return detail::call(Op::sub, a, b); }
template <class A, NotSizes<A> B> auto operator*(const A& a, const B& b) { return detail::call(Op::mul, a, b); }
template <class A, NotSizes<A> B> auto operator/(const A& a, const B& b) { return detail::call(Op::div, a, b); }
template <class A, NotSizes<A> B> auto operator%(const A& a, const B& b) { return detail::call(Op::mod, a, b); }
template <Operands A> auto operator-(const A& a) { return detail::call(Op::neg, a); }
template <Operands A> auto abs(const A& a) { return detail::call(Op::abs, a); }

/// The same value, which `differentiate` takes for a constant.
template <Operands A> auto stop_gradient(const A& a) { return detail::call(Op::stop_gradient, a); }
/// These give NaN if either side is NaN.
template <class A, NotSizes<A> B> auto min(const A& a, const B& b) { return detail::call(Op::min, a, b); }
template <class A, NotSizes<A> B> auto max(const A& a, const B& b) { return detail::call(Op::max, a, b); }
template <class A, class B, Operands<A, B> C> auto clamp(const A& a, const B& least, const C& most) {
  return detail::call(Op::min, detail::call(Op::max, a, least), most);
}

/// Comparisons give bool. Only `!=` holds for NaN.
template <class A, NotSizes<A> B> auto operator==(const A& a, const B& b) { return detail::call(Op::equal, a, b); }
template <class A, NotSizes<A> B> auto operator!=(const A& a, const B& b) { return detail::call(Op::not_equal, a, b); }
template <class A, Operands<A> B> auto operator<(const A& a, const B& b) { return detail::call(Op::less, a, b); }
template <class A, Operands<A> B> auto operator<=(const A& a, const B& b) { return detail::call(Op::less_equal, a, b); }
template <class A, Operands<A> B> auto operator>(const A& a, const B& b) { return detail::call(Op::less, b, a); }
template <class A, Operands<A> B> auto operator>=(const A& a, const B& b) { return detail::call(Op::less_equal, b, a); }

/// These are lazy: an operand that is not needed reads nothing out of bounds.
template <class A, Operands<A> B> auto operator&&(const A& a, const B& b) { return detail::call(Op::logical_and, a, b); }
template <class A, Operands<A> B> auto operator||(const A& a, const B& b) { return detail::call(Op::logical_or, a, b); }
template <Operands A> auto operator!(const A& a) { return detail::call(Op::logical_not, a); }
template <class A, class B, Operands<A, B> C> auto select(const A& condition, const B& if_true, const C& if_false) {
  return detail::call(Op::select, condition, if_true, if_false);
}

/// A shift by a negative count, or by the width or more, shifts every bit out. `>>` keeps the sign of a signed type.
template <class A, Operands<A> B> auto operator&(const A& a, const B& b) { return detail::call(Op::bit_and, a, b); }
template <class A, Operands<A> B> auto operator|(const A& a, const B& b) { return detail::call(Op::bit_or, a, b); }
template <class A, Operands<A> B> auto operator^(const A& a, const B& b) { return detail::call(Op::bit_xor, a, b); }
template <class A, Operands<A> B> auto operator<<(const A& a, const B& b) { return detail::call(Op::shift_left, a, b); }
template <class A, Operands<A> B> auto operator>>(const A& a, const B& b) { return detail::call(Op::shift_right, a, b); }
template <Operands A> auto operator~(const A& a) { return detail::call(Op::bit_not, a); }

/// `cast` wraps integers, and truncates and saturates floats, with 0 for NaN. `saturate` clamps integers too.
/// `bitcast` keeps the bits, so the sizes must agree.
template <Values A> auto cast(DType type, const A& a) { return detail::convert(Op::cast, type, a); }
template <Values A> auto saturate(DType type, const A& a) { return detail::convert(Op::saturate, type, a); }
template <Values A> auto bitcast(DType type, const A& a) { return detail::convert(Op::bitcast, type, a); }

/// Functions of floats, as in C. `round` takes ties to even, and `fma` rounds `a * b + c` once.
template <Operands A> auto sqrt(const A& a) { return detail::call(Op::sqrt, a); }
template <Operands A> auto floor(const A& a) { return detail::call(Op::floor, a); }
template <Operands A> auto ceil(const A& a) { return detail::call(Op::ceil, a); }
template <Operands A> auto trunc(const A& a) { return detail::call(Op::trunc, a); }
template <Operands A> auto round(const A& a) { return detail::call(Op::round, a); }
template <Operands A> auto exp(const A& a) { return detail::call(Op::exp, a); }
template <Operands A> auto exp2(const A& a) { return detail::call(Op::exp2, a); }
template <Operands A> auto expm1(const A& a) { return detail::call(Op::expm1, a); }
template <Operands A> auto log(const A& a) { return detail::call(Op::log, a); }
template <Operands A> auto log2(const A& a) { return detail::call(Op::log2, a); }
template <Operands A> auto log10(const A& a) { return detail::call(Op::log10, a); }
template <Operands A> auto log1p(const A& a) { return detail::call(Op::log1p, a); }
template <Operands A> auto sin(const A& a) { return detail::call(Op::sin, a); }
template <Operands A> auto cos(const A& a) { return detail::call(Op::cos, a); }
template <Operands A> auto tan(const A& a) { return detail::call(Op::tan, a); }
template <Operands A> auto asin(const A& a) { return detail::call(Op::asin, a); }
template <Operands A> auto acos(const A& a) { return detail::call(Op::acos, a); }
template <Operands A> auto atan(const A& a) { return detail::call(Op::atan, a); }
template <Operands A> auto sinh(const A& a) { return detail::call(Op::sinh, a); }
template <Operands A> auto cosh(const A& a) { return detail::call(Op::cosh, a); }
template <Operands A> auto tanh(const A& a) { return detail::call(Op::tanh, a); }
template <Operands A> auto asinh(const A& a) { return detail::call(Op::asinh, a); }
template <Operands A> auto acosh(const A& a) { return detail::call(Op::acosh, a); }
template <Operands A> auto atanh(const A& a) { return detail::call(Op::atanh, a); }
template <Operands A> auto erf(const A& a) { return detail::call(Op::erf, a); }
template <Operands A> auto erfc(const A& a) { return detail::call(Op::erfc, a); }
template <Operands A> auto sigmoid(const A& a) { return detail::call(Op::sigmoid, a); }
template <Operands A> auto cbrt(const A& a) { return detail::call(Op::cbrt, a); }
template <class A, Operands<A> B> auto pow(const A& a, const B& b) { return detail::call(Op::pow, a, b); }
template <class A, Operands<A> B> auto atan2(const A& a, const B& b) { return detail::call(Op::atan2, a, b); }
template <class A, Operands<A> B> auto fmod(const A& a, const B& b) { return detail::call(Op::fmod, a, b); }
template <class A, class B, Operands<A, B> C> auto fma(const A& a, const B& b, const C& c) {
  return detail::call(Op::fma, a, b, c);
}

// clang-format on

}  // namespace tenloom
