#pragma once

// Arithmetic that emits loop IR, so that a math function reads as its formula.

#include <cstdint>
#include <span>

#include "codegen/builder.hpp"

namespace tenloom::loops::math {

/// A scalar or a vector, and where to emit operations on it.
class Number {
 public:
  Number(Builder& builder, const Target& target, Value value) : builder_(&builder), target_(&target), value_(value) {}

  Builder& builder() const { return *builder_; }
  const Target& target() const { return *target_; }
  Value value() const { return value_; }
  Type type() const { return value_.type; }

  Number with(Value value) const { return {*builder_, *target_, value}; }
  /// A constant of this one's type.
  template <class T>
  Number like(T constant) const {
    return with(builder_->constant(type(), constant));
  }
  Number cast(DType element) const { return with(builder_->convert(Op::cast, element, value_)); }

  // The rest are for floats.

  /// Whichever suits this one's type.
  template <class T>
  T pick(const T& for_f32, const T& for_f64) const {
    return type().element == f32 ? for_f32 : for_f64;
  }
  int fraction_bits() const { return pick(23, 52); }
  int exponent_bias() const { return pick(127, 1023); }
  /// Added to a small number, this rounds it to a whole one, which then stands in the low bits of the sum.
  double rounder() const { return pick(0x1.8p23, 0x1.8p52); }

 private:
  Builder* builder_;
  const Target* target_;
  Value value_;
};

/// A Number, or a constant that takes the type of the operand beside it.
class Operand {
 public:
  Operand(const Number& number) : number_(number) {}
  Operand(double constant) : constant_(constant) {}

  Number beside(const Number& other) const { return number_ ? *number_ : other.like(constant_); }
  const std::optional<Number>& number() const { return number_; }

 private:
  std::optional<Number> number_;
  double constant_ = 0;
};

Number operator+(const Operand& a, const Operand& b);
Number operator-(const Operand& a, const Operand& b);
Number operator*(const Operand& a, const Operand& b);
Number operator/(const Operand& a, const Operand& b);
Number operator-(const Number& a);
Number abs(const Number& a);
/// a * b + c: rounded once if the target can, and otherwise twice.
Number multiply_add(const Operand& a, const Operand& b, const Operand& c);

Number operator<(const Operand& a, const Operand& b);
Number equal(const Operand& a, const Operand& b);
Number both(const Number& a, const Number& b);
Number either(const Number& a, const Number& b);
Number negated(const Number& a);
Number select(const Number& condition, const Operand& then, const Operand& otherwise);

/// `usual`, but where `is_rare` holds, a value that is worked out only for the vectors that have such a lane.
Number unless_rare(const Number& is_rare, std::string_view name, const Number& usual,
                   const std::function<Number()>& rare);

/// These keep a NaN, and are one instruction for each bound.
Number at_least(const Number& x, double least);
Number at_most(const Number& x, double most);
Number clamp(const Number& x, double least, double most);

/// A float's bits as an unsigned integer, and back.
Number bits_of(const Number& real);
Number from_bits(const Number& bits);
Number operator&(const Number& a, const Number& b);
Number operator^(const Number& a, const Number& b);
Number operator<<(const Number& bits, int count);
Number operator>>(const Number& bits, int count);

/// The bits of `x`, with all but the sign cleared.
Number sign_of(const Number& x);
/// `x`, negated where `sign` has its top bit, which is the only one that it may have.
Number flip_sign(const Number& x, const Number& sign);

/// The coefficients start with the constant term.
Number polynomial(const Number& x, std::span<const double> coefficients);

}  // namespace tenloom::loops::math
