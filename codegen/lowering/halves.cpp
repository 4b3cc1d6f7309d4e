#include "codegen/lowering/halves.hpp"

namespace tenloom::loops {
namespace {

// An `f16` has 13 bits less of fraction than an `f32`, and an exponent whose bias is less by 112.
constexpr int lost_bits = 13;
constexpr std::int32_t bias_change = 112 << 23;
constexpr std::int32_t least_normal = 113 << 23;
constexpr std::int32_t infinity = 0x7f800000;

/// Arithmetic on the bits of an `f32`.
class Bits {
 public:
  explicit Bits(Builder& builder) : builder_(builder) {}

  Value operator()(std::int32_t number) const { return builder_.constant(Type{i32}, number); }
  Value operator()(Op op, Value a, Value b) const { return builder_.apply(op, {a, b}); }
  Value operator()(Op op, Value a, std::int32_t b) const { return builder_.apply(op, {a, (*this)(b)}); }
  Value select(Value condition, Value a, Value b) const { return builder_.apply(Op::select, {condition, a, b}); }
  Value of(Value real) const { return builder_.convert(Op::bitcast, i32, real); }
  Value real(Value bits) const { return builder_.convert(Op::bitcast, f32, bits); }

  /// `bits` shifted right, to nearest with ties to even.
  Value rounded_off(Value bits, int count) const {
    const Bits& op = *this;
    const Value odd = op(Op::bit_and, op(Op::shift_right, bits, count), 1);
    return op(Op::shift_right, op(Op::add, op(Op::add, bits, (1 << (count - 1)) - 1), odd), count);
  }

 private:
  Builder& builder_;
};

/// An `f32` that rounds to fewer bits just as `number` would: cut short, with its last bit set if that lost anything.
Value bits_rounded_to_odd(Builder& builder, Value number) {
  const Bits op(builder);
  if (number.type.element == f32 || size_of(number.type.element) <= 2)
    return op.of(builder.convert(Op::cast, f32, number));
  const Value exact = builder.convert(Op::cast, f64, number);
  const Value near = builder.convert(Op::cast, f32, exact);
  const Value back = builder.convert(Op::cast, f64, near);
  const Value overshot = op(Op::less, builder.apply(Op::abs, {exact}), builder.apply(Op::abs, {back}));
  const Value cut = op.select(overshot, op(Op::sub, op.of(near), 1), op.of(near));
  return op.select(op(Op::equal, exact, back), cut, op(Op::bit_or, cut, 1));
}

}  // namespace

Value widen_half(Builder& builder, Value bits, DType type) {
  const Bits op(builder);
  const Value wide = builder.convert(Op::cast, i32, bits);
  if (type == bf16) return op.real(op(Op::shift_left, wide, 16));
  const Value magnitude = op(Op::bit_and, wide, 0x7fff);
  const Value normal = op(Op::add, op(Op::shift_left, magnitude, lost_bits), bias_change);
  const Value large = op.select(op(Op::less, magnitude, 0x7c00), normal, op(Op::bit_or, normal, infinity));
  const Value small = op(Op::mul, builder.convert(Op::cast, f32, magnitude), builder.constant({f32}, 0x1p-24));
  const Value sign = op(Op::shift_left, op(Op::bit_xor, wide, magnitude), 16);
  return op.real(op(Op::bit_or, op.select(op(Op::less, magnitude, 0x400), op.of(small), large), sign));
}

Value round_to_half(Builder& builder, Value number, DType type) {
  const Bits op(builder);
  const Value bits = bits_rounded_to_odd(builder, number);
  const Value magnitude = op(Op::bit_and, bits, INT32_MAX);
  const Value is_nan = op(Op::less, op(infinity), magnitude);
  if (type == bf16) return builder.convert(Op::cast, u16, op.select(is_nan, op(0x7fc0), op.rounded_off(bits, 16)));
  const Value large = op(Op::min, op.rounded_off(op(Op::sub, magnitude, bias_change), lost_bits), 0x7c00);
  // Next to 0.5, the floats are as far apart as the subnormal halves, so the addition does the rounding.
  const Value half = builder.constant({f32}, 0.5);
  const Value small = op(Op::sub, op.of(op(Op::add, op.real(magnitude), half)), op.of(half));
  const Value rounded = op.select(is_nan, op(0x7e00), op.select(op(Op::less, magnitude, least_normal), small, large));
  return builder.convert(Op::cast, u16,
                         op(Op::bit_or, rounded, op(Op::bit_and, op(Op::shift_right, bits, 16), 0x8000)));
}

}  // namespace tenloom::loops
