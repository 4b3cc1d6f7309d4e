#pragma once

// What the math tests and the sweep hold the polynomials to: the C library, in a wider type.

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "edsl/op.hpp"

namespace tenloom::testing {

inline constexpr double most_ulps = 4;

/// Only `pow` reads `y`.
template <class Wide>
Wide true_value(Op op, Wide x, Wide y = 0) {
  switch (op) {
    case Op::exp: return std::exp(x);
    case Op::expm1: return std::expm1(x);
    case Op::log: return std::log(x);
    case Op::log1p: return std::log1p(x);
    case Op::sin: return std::sin(x);
    case Op::cos: return std::cos(x);
    case Op::tanh: return std::tanh(x);
    case Op::sigmoid: return 1 / (1 + std::exp(-x));
    case Op::erf: return std::erf(x);
    case Op::erfc: return std::erfc(x);
    case Op::pow: return std::pow(x, y);
    default: throw std::logic_error("no polynomial computes this operation");
  }
}

/// The error in units of the last place of `truth`. It is infinite for a wrong sign, even of a zero, and for a NaN, an
/// infinity or an exact zero that is missed; and for a NaN or an infinity that is not due.
template <class T, class Wide>
double ulps_between(T got, Wide truth) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(got) || std::isnan(truth)) return std::isnan(got) && std::isnan(truth) ? 0 : HUGE_VAL;
  if (std::signbit(got) != std::signbit(truth)) return HUGE_VAL;
  const auto rounded = static_cast<T>(truth);
  if (std::isinf(got) || std::isinf(rounded) || truth == 0) return got == rounded ? 0 : HUGE_VAL;
  const int last_place = std::max(std::ilogb(truth) + 1, Limits::min_exponent) - Limits::digits;
  return static_cast<double>(std::scalbn(std::abs(got - truth), -last_place));
}

}  // namespace tenloom::testing
