#include "codegen/passes/division.hpp"

#include <bit>

namespace tenloom::loops {

Value floor_division(Builder& builder, Op op, Value dividend, Value divisor) {
  const auto apply = [&](Op operation, auto... operands) { return builder.apply(operation, {operands...}); };
  const auto number = [&](auto value) { return builder.constant(dividend.type, value); };
  const bool has_sign = is_signed(dividend.type.element);
  const Op truncating = op == Op::div ? Op::truncating_div : Op::truncating_mod;

  if (const std::optional<Scalar> known = builder.known(divisor); known && known->as<double>() > 0) {
    if (std::has_single_bit(known->bits)) {
      return op == Op::div ? apply(Op::shift_right, dividend, number(std::countr_zero(known->bits)))
                           : apply(Op::bit_and, dividend, number(known->bits - 1));
    }
    if (!has_sign) return apply(truncating, dividend, divisor);
    // For a negative x, floor(x / d) is ~(~x / d).
    const Value sign = apply(Op::shift_right, dividend, number(8 * size_of(dividend.type.element) - 1));
    const Value quotient =
        apply(Op::bit_xor, apply(Op::truncating_div, apply(Op::bit_xor, dividend, sign), divisor), sign);
    return op == Op::div ? quotient : apply(Op::sub, dividend, apply(Op::mul, quotient, divisor));
  }

  // Dividing by 0, and by -1 which can overflow, is done as dividing by 1 and put right afterwards.
  const Value zero = number(0);
  const Value by_zero = apply(Op::equal, divisor, zero);
  const Value by_minus_one =
      has_sign ? apply(Op::equal, divisor, number(-1)) : builder.constant({boolean, dividend.type.lanes}, false);
  const Value safe = apply(Op::select, apply(Op::logical_or, by_zero, by_minus_one), number(1), divisor);
  Value result = apply(truncating, dividend, safe);
  if (has_sign) {
    const Value left = apply(Op::truncating_mod, dividend, safe);
    const Value rounded_up =
        apply(Op::logical_and, apply(Op::not_equal, left, zero), apply(Op::less, apply(Op::bit_xor, left, safe), zero));
    result = apply(Op::add, result, apply(Op::select, rounded_up, op == Op::div ? number(-1) : safe, zero));
  }
  if (op == Op::mod) return result;
  return apply(Op::select, by_zero, zero, apply(Op::select, by_minus_one, apply(Op::neg, result), result));
}

}  // namespace tenloom::loops
