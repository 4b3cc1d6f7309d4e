#pragma once

// The scalar operations. Each works on scalars (Expr, Axis, DimExpr and numbers), giving an Expr; and element by
// element on tensors, mixed with scalars and broadcast as in NumPy, giving a TenExpr. detail::Operands must have one
// type.

#include <tenloom/detail/operations.hpp>

namespace tenloom {

// clang-format off

/// Integers wrap. `/` of integers floors, `%` has the sign of the divisor, and both give 0 for a zero integer divisor.
template <class A, detail::NotSizes<A> B>
auto operator+(const A& a, const B& b) { return detail::call(detail::Op::add, a, b); }
template <class A, detail::NotSizes<A> B>
auto operator-(const A& a, const B& b) { return detail::call(detail::Op::sub, a, b); }
template <class A, detail::NotSizes<A> B>
auto operator*(const A& a, const B& b) { return detail::call(detail::Op::mul, a, b); }
template <class A, detail::NotSizes<A> B>
auto operator/(const A& a, const B& b) { return detail::call(detail::Op::div, a, b); }
template <class A, detail::NotSizes<A> B>
auto operator%(const A& a, const B& b) { return detail::call(detail::Op::mod, a, b); }
template <detail::Operands A> auto operator-(const A& a) { return detail::call(detail::Op::neg, a); }
template <detail::Operands A> auto abs(const A& a) { return detail::call(detail::Op::abs, a); }

/// The same value, which `differentiate` takes for a constant.
template <detail::Operands A> auto stop_gradient(const A& a) { return detail::call(detail::Op::stop_gradient, a); }
/// These give NaN if either side is NaN.
template <class A, detail::NotSizes<A> B>
auto min(const A& a, const B& b) { return detail::call(detail::Op::min, a, b); }
template <class A, detail::NotSizes<A> B>
auto max(const A& a, const B& b) { return detail::call(detail::Op::max, a, b); }
template <class A, class B, detail::Operands<A, B> C> auto clamp(const A& a, const B& least, const C& most) {
  return detail::call(detail::Op::min, detail::call(detail::Op::max, a, least), most);
}

/// Comparisons give bool. Only `!=` holds for NaN.
template <class A, detail::NotSizes<A> B>
auto operator==(const A& a, const B& b) { return detail::call(detail::Op::equal, a, b); }
template <class A, detail::NotSizes<A> B>
auto operator!=(const A& a, const B& b) { return detail::call(detail::Op::not_equal, a, b); }
template <class A, detail::Operands<A> B>
auto operator<(const A& a, const B& b) { return detail::call(detail::Op::less, a, b); }
template <class A, detail::Operands<A> B>
auto operator<=(const A& a, const B& b) { return detail::call(detail::Op::less_equal, a, b); }
template <class A, detail::Operands<A> B>
auto operator>(const A& a, const B& b) { return detail::call(detail::Op::less, b, a); }
template <class A, detail::Operands<A> B>
auto operator>=(const A& a, const B& b) { return detail::call(detail::Op::less_equal, b, a); }

/// These are lazy: an operand that is not needed reads nothing out of bounds.
template <class A, detail::Operands<A> B>
auto operator&&(const A& a, const B& b) { return detail::call(detail::Op::logical_and, a, b); }
template <class A, detail::Operands<A> B>
auto operator||(const A& a, const B& b) { return detail::call(detail::Op::logical_or, a, b); }
template <detail::Operands A> auto operator!(const A& a) { return detail::call(detail::Op::logical_not, a); }
template <class A, class B, detail::Operands<A, B> C>
auto select(const A& condition, const B& if_true, const C& if_false) {
  return detail::call(detail::Op::select, condition, if_true, if_false);
}

/// A shift by a negative count, or by the width or more, shifts every bit out. `>>` keeps the sign of a signed type.
template <class A, detail::Operands<A> B>
auto operator&(const A& a, const B& b) { return detail::call(detail::Op::bit_and, a, b); }
template <class A, detail::Operands<A> B>
auto operator|(const A& a, const B& b) { return detail::call(detail::Op::bit_or, a, b); }
template <class A, detail::Operands<A> B>
auto operator^(const A& a, const B& b) { return detail::call(detail::Op::bit_xor, a, b); }
template <class A, detail::Operands<A> B>
auto operator<<(const A& a, const B& b) { return detail::call(detail::Op::shift_left, a, b); }
template <class A, detail::Operands<A> B>
auto operator>>(const A& a, const B& b) { return detail::call(detail::Op::shift_right, a, b); }
template <detail::Operands A> auto operator~(const A& a) { return detail::call(detail::Op::bit_not, a); }

/// `cast` wraps integers, and truncates and saturates floats, with 0 for NaN. `saturate` clamps integers too.
/// `bitcast` keeps the bits, so the sizes must agree.
template <detail::Values A> auto cast(DType type, const A& a) { return detail::convert(detail::Op::cast, type, a); }
template <detail::Values A>
auto saturate(DType type, const A& a) { return detail::convert(detail::Op::saturate, type, a); }
template <detail::Values A>
auto bitcast(DType type, const A& a) { return detail::convert(detail::Op::bitcast, type, a); }

/// Functions of floats, as in C. `round` takes ties to even, and `fma` rounds `a * b + c` once.
template <detail::Operands A> auto sqrt(const A& a) { return detail::call(detail::Op::sqrt, a); }
template <detail::Operands A> auto floor(const A& a) { return detail::call(detail::Op::floor, a); }
template <detail::Operands A> auto ceil(const A& a) { return detail::call(detail::Op::ceil, a); }
template <detail::Operands A> auto trunc(const A& a) { return detail::call(detail::Op::trunc, a); }
template <detail::Operands A> auto round(const A& a) { return detail::call(detail::Op::round, a); }
template <detail::Operands A> auto exp(const A& a) { return detail::call(detail::Op::exp, a); }
template <detail::Operands A> auto exp2(const A& a) { return detail::call(detail::Op::exp2, a); }
template <detail::Operands A> auto expm1(const A& a) { return detail::call(detail::Op::expm1, a); }
template <detail::Operands A> auto log(const A& a) { return detail::call(detail::Op::log, a); }
template <detail::Operands A> auto log2(const A& a) { return detail::call(detail::Op::log2, a); }
template <detail::Operands A> auto log10(const A& a) { return detail::call(detail::Op::log10, a); }
template <detail::Operands A> auto log1p(const A& a) { return detail::call(detail::Op::log1p, a); }
template <detail::Operands A> auto sin(const A& a) { return detail::call(detail::Op::sin, a); }
template <detail::Operands A> auto cos(const A& a) { return detail::call(detail::Op::cos, a); }
template <detail::Operands A> auto tan(const A& a) { return detail::call(detail::Op::tan, a); }
template <detail::Operands A> auto asin(const A& a) { return detail::call(detail::Op::asin, a); }
template <detail::Operands A> auto acos(const A& a) { return detail::call(detail::Op::acos, a); }
template <detail::Operands A> auto atan(const A& a) { return detail::call(detail::Op::atan, a); }
template <detail::Operands A> auto sinh(const A& a) { return detail::call(detail::Op::sinh, a); }
template <detail::Operands A> auto cosh(const A& a) { return detail::call(detail::Op::cosh, a); }
template <detail::Operands A> auto tanh(const A& a) { return detail::call(detail::Op::tanh, a); }
template <detail::Operands A> auto asinh(const A& a) { return detail::call(detail::Op::asinh, a); }
template <detail::Operands A> auto acosh(const A& a) { return detail::call(detail::Op::acosh, a); }
template <detail::Operands A> auto atanh(const A& a) { return detail::call(detail::Op::atanh, a); }
template <detail::Operands A> auto erf(const A& a) { return detail::call(detail::Op::erf, a); }
template <detail::Operands A> auto erfc(const A& a) { return detail::call(detail::Op::erfc, a); }
template <detail::Operands A> auto sigmoid(const A& a) { return detail::call(detail::Op::sigmoid, a); }
template <detail::Operands A> auto cbrt(const A& a) { return detail::call(detail::Op::cbrt, a); }
template <class A, detail::Operands<A> B>
auto pow(const A& a, const B& b) { return detail::call(detail::Op::pow, a, b); }
template <class A, detail::Operands<A> B>
auto atan2(const A& a, const B& b) { return detail::call(detail::Op::atan2, a, b); }
template <class A, detail::Operands<A> B>
auto fmod(const A& a, const B& b) { return detail::call(detail::Op::fmod, a, b); }
template <class A, class B, detail::Operands<A, B> C> auto fma(const A& a, const B& b, const C& c) {
  return detail::call(detail::Op::fma, a, b, c);
}

// clang-format on

}  // namespace tenloom
