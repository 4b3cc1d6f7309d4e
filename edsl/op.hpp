#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tenloom {

/// The scalar operations. docs/language.md says what each means.
enum class Op : std::uint8_t {
  // Numbers. `div` and `mod` of integers floor; `round` takes ties to even.
  add, sub, mul, div, mod, neg, abs, min, max,
  // Floats, exact or correctly rounded.
  fma, sqrt, floor, ceil, trunc, round,
  // Floats, from the C library.
  exp, exp2, expm1, log, log2, log10, log1p, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh,
  erf, erfc, cbrt, pow, atan2, fmod,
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

/// Which types an operation takes and gives.
enum class OpClass : std::uint8_t {
  number,      ///< Integers or floats of one type, giving that type.
  ordered,     ///< As `number`, and bool too.
  real,        ///< Floats of one type, giving that type.
  library,     ///< As `real`, computed by the C library's function of the same name.
  bits,        ///< Integers or bools of one type, giving that type.
  integer,     ///< Integers of one type, giving that type.
  comparison,  ///< Any one type, giving bool.
  logical,     ///< Bools, giving bool.
  selection,   ///< A bool and two of one type, giving that type.
  conversion,  ///< Any type, giving the type asked for.
};

struct OpInfo {
  Op op;
  std::string_view name;    ///< As a function: "add", "exp".
  std::string_view symbol;  ///< As an operator, or empty: "+".
  int precedence;           ///< Of the operator, as in C: higher binds tighter.
  int arity;
  OpClass op_class;
};

const OpInfo& info(Op op);
std::optional<Op> op_named(std::string_view name);

}  // namespace tenloom
