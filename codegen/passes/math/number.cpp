#include "codegen/passes/math/number.hpp"

namespace tenloom::loops::math {
namespace {

/// At least one of the operands is a Number.
Number apply(Op op, std::initializer_list<Operand> operands) {
  const Number example =
      *std::ranges::find_if(operands, [](const Operand& operand) { return operand.number().has_value(); })->number();
  std::vector<Value> values;
  for (const Operand& operand : operands) values.push_back(operand.beside(example).value());
  return example.with(example.builder().apply(op, std::move(values)));
}

Number bitcast(const Number& number, DType element) {
  return number.with(number.builder().convert(Op::bitcast, element, number.value()));
}

}  // namespace

Number operator+(const Operand& a, const Operand& b) { return apply(Op::add, {a, b}); }
Number operator-(const Operand& a, const Operand& b) { return apply(Op::sub, {a, b}); }
Number operator*(const Operand& a, const Operand& b) { return apply(Op::mul, {a, b}); }
Number operator/(const Operand& a, const Operand& b) { return apply(Op::div, {a, b}); }
Number operator-(const Number& a) { return apply(Op::neg, {a}); }
Number abs(const Number& a) { return apply(Op::abs, {a}); }

Number multiply_add(const Operand& a, const Operand& b, const Operand& c) {
  const Target& target = (a.number() ? a : b).number()->target();
  return target.has_fma ? apply(Op::fma, {a, b, c}) : a * b + c;
}

Number operator<(const Operand& a, const Operand& b) { return apply(Op::less, {a, b}); }
Number equal(const Operand& a, const Operand& b) { return apply(Op::equal, {a, b}); }
Number both(const Number& a, const Number& b) { return apply(Op::logical_and, {a, b}); }
Number either(const Number& a, const Number& b) { return apply(Op::logical_or, {a, b}); }
Number negated(const Number& a) { return apply(Op::logical_not, {a}); }

Number select(const Number& condition, const Operand& then, const Operand& otherwise) {
  const Number example = *(then.number() ? then : otherwise).number();
  return apply(Op::select, {condition, then.beside(example), otherwise.beside(example)});
}

Number at_least(const Number& x, double least) { return select(x < least, least, x); }
Number at_most(const Number& x, double most) { return select(most < x, most, x); }
Number clamp(const Number& x, double least, double most) { return at_most(at_least(x, least), most); }

Number bits_of(const Number& real) { return bitcast(real, real.pick(u32, u64)); }
Number from_bits(const Number& bits) { return bitcast(bits, size_of(bits.type().element) == 4 ? f32 : f64); }
Number operator&(const Number& a, const Number& b) { return apply(Op::bit_and, {a, b}); }
Number operator^(const Number& a, const Number& b) { return apply(Op::bit_xor, {a, b}); }
Number operator<<(const Number& bits, int count) { return apply(Op::shift_left, {bits, bits.like(count)}); }
Number operator>>(const Number& bits, int count) { return apply(Op::shift_right, {bits, bits.like(count)}); }

Number sign_of(const Number& x) {
  const Number bits = bits_of(x);
  return bits & bits.like(std::uint64_t{1} << x.pick(31, 63));
}

Number flip_sign(const Number& x, const Number& sign) { return from_bits(bits_of(x) ^ sign); }

/// Horner's rule in x², over pairs of terms: one more operation than in x, and a chain that is half as long.
Number polynomial(const Number& x, std::span<const double> coefficients) {
  const auto pair_at = [&](std::size_t power) {
    return power + 1 == coefficients.size() ? x.like(coefficients[power])
                                            : multiply_add(x, coefficients[power + 1], coefficients[power]);
  };
  std::size_t power = (coefficients.size() - 1) / 2 * 2;
  Number sum = pair_at(power);
  const Number square = x * x;
  while (power > 0) sum = multiply_add(sum, square, pair_at(power -= 2));
  return sum;
}

Number unless_rare(const Number& is_rare, std::string_view name, const Number& usual,
                   const std::function<Number()>& rare) {
  Builder& builder = usual.builder();
  const Access variable{make_buffer({.name = std::string(name) + "_result",
                                     .element = usual.type().element,
                                     .storage = Storage::variable,
                                     .lanes = usual.type().lanes})};
  builder.allocate(variable.buffer);
  builder.store(variable, usual.value());
  builder.branch(builder.any_lane(is_rare.value()),
                 [&] { builder.store(variable, select(is_rare, rare(), usual).value()); });
  return usual.with(builder.load(variable, usual.type()));
}

}  // namespace tenloom::loops::math
