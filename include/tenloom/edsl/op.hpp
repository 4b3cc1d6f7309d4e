#pragma once

#include <cstdint>

namespace tenloom {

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

}  // namespace tenloom
