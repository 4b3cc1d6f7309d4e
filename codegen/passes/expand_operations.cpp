#include <cmath>

#include "codegen/passes/division.hpp"
#include "codegen/passes/passes.hpp"
#include "codegen/rewriter.hpp"

namespace tenloom::loops {
namespace {

class Expander {
 public:
  explicit Expander(Builder& builder) : builder_(builder) {}

  /// Nothing, if the hardware has the operation as it is.
  std::optional<Value> expand(Op op, DType result, const std::vector<Value>& operands) const {
    const Value a = operands.front();
    const Value b = operands.back();
    const DType type = b.type.element;
    if (type == boolean) return on_bools(op, operands);
    switch (op) {
      case Op::min:
      case Op::max: return is_float(type) ? std::optional(float_extreme(op, a, b)) : std::nullopt;
      case Op::div: return is_float(type) ? std::nullopt : std::optional(floor_division(builder_, op, a, b));
      case Op::mod: return is_float(type) ? float_modulo(a, b) : floor_division(builder_, op, a, b);
      case Op::abs:
        return is_float(type) ? std::nullopt
                              : std::optional(is_signed(type) ? apply(Op::max, a, apply(Op::neg, a)) : a);
      case Op::shift_left:
      case Op::shift_right: return shift(op, a, b);
      case Op::cast:
        return is_float(type) && is_integer(result) ? std::optional(float_to_integer(a, result)) : std::nullopt;
      case Op::saturate: return saturate(a, result);
      default: return std::nullopt;
    }
  }

 private:
  template <class... Values>
  Value apply(Op op, Values... operands) const {
    return builder_.apply(op, {operands...});
  }
  template <class T>
  Value like(Value example, T number) const {
    return builder_.constant(example.type, number);
  }

  std::optional<Value> on_bools(Op op, const std::vector<Value>& operands) const {
    const Value a = operands.front();
    const Value b = operands.back();
    const auto both = [&](Value x, Value y) { return apply(Op::logical_and, x, y); };
    const auto either = [&](Value x, Value y) { return apply(Op::logical_or, x, y); };
    const auto negated = [&](Value x) { return apply(Op::logical_not, x); };
    switch (op) {
      case Op::min:
      case Op::bit_and: return both(a, b);
      case Op::max:
      case Op::bit_or: return either(a, b);
      case Op::bit_not: return negated(a);
      case Op::bit_xor:
      case Op::not_equal: return both(either(a, b), negated(both(a, b)));
      case Op::equal: return either(both(a, b), negated(either(a, b)));
      case Op::less: return both(negated(a), b);
      case Op::less_equal: return either(negated(a), b);
      case Op::select: return either(both(a, operands[1]), both(negated(a), b));
      default: return std::nullopt;
    }
  }

  /// `a` if it is better than `b` or NaN, and otherwise `b`.
  Value float_extreme(Op op, Value a, Value b) const {
    const auto compare = [&](Op comparison, Value worse, Value better) {
      return op == Op::max ? apply(comparison, worse, better) : apply(comparison, better, worse);
    };
    const std::optional<Scalar> bound = builder_.known(b);
    // A tie matters only between zeros, and without that rule this is one instruction.
    if (bound && !std::isnan(bound->as<double>())) {
      return apply(Op::select, compare(bound->as<double>() == 0 ? Op::less_equal : Op::less, a, b), b, a);
    }
    return apply(Op::select, apply(Op::not_equal, a, a), a, apply(Op::select, compare(Op::less, b, a), a, b));
  }

  Value float_modulo(Value a, Value b) const {
    const Value zero = like(a, 0.0);
    const Value left = apply(Op::fmod, a, b);
    const Value by_negative = apply(Op::less, b, zero);
    const Value differs = apply(Op::logical_or, apply(Op::logical_and, by_negative, apply(Op::less, zero, left)),
                                apply(Op::logical_and, apply(Op::less, zero, b), apply(Op::less, left, zero)));
    return apply(Op::select, apply(Op::equal, left, zero), apply(Op::select, by_negative, like(a, -0.0), zero),
                 apply(Op::select, differs, apply(Op::add, left, b), left));
  }

  std::optional<Value> shift(Op op, Value value, Value count) const {
    const int bytes = size_of(value.type.element);
    const unsigned most = 8 * bytes - 1;
    if (const std::optional<Scalar> known = builder_.known(count); known && known->bits <= most) return std::nullopt;
    const Value wrapped = builder_.convert(Op::cast, integer_type(bytes, false), count);
    const Value in_range = apply(Op::less_equal, wrapped, like(wrapped, most));
    const Value shifted = apply(op, value, apply(Op::select, in_range, count, like(count, most)));
    return op == Op::shift_right && is_signed(value.type.element)
               ? shifted
               : apply(Op::select, in_range, shifted, like(value, 0));
  }

  Value float_to_integer(Value value, DType type) const {
    // Both are powers of two, or 0, and so exact.
    const Value least = like(value, Scalar::lowest(type).as<double>());
    const Value beyond = like(value, std::ldexp(1.0, 8 * size_of(type) - (is_signed(type) ? 1 : 0)));
    const Value fits = apply(Op::logical_and, apply(Op::less_equal, least, value), apply(Op::less, value, beyond));
    const Value whole = builder_.convert(Op::cast, type, apply(Op::select, fits, value, like(value, 0)));
    const Value floored = is_signed(type) ? apply(Op::select, apply(Op::less, value, least),
                                                  builder_.constant(Scalar::lowest(type)), whole)
                                          : whole;
    return apply(Op::select, apply(Op::less_equal, beyond, value), builder_.constant(Scalar::highest(type)), floored);
  }

  Value saturate(Value value, DType type) const {
    const DType from = value.type.element;
    const auto least = Scalar::lowest(type).as<std::int64_t>();
    const std::uint64_t most = Scalar::highest(type).bits;
    if (least > Scalar::lowest(from).as<std::int64_t>()) value = apply(Op::max, value, like(value, least));
    if (most < Scalar::highest(from).bits) value = apply(Op::min, value, like(value, most));
    return builder_.convert(Op::cast, type, value);
  }

  Builder& builder_;
};

}  // namespace

Body expand_operations(const Body& body, const Facts& facts) {
  return Rewriter::run(body, facts, [](Rewriter& rewriter, const Statement& statement) {
    const auto* define = std::get_if<Define>(&statement);
    const auto* apply = define ? std::get_if<Apply>(&define->computation) : nullptr;
    if (!apply) return false;
    const std::optional<Value> expanded =
        Expander(rewriter.builder()).expand(apply->op, define->value.type.element, rewriter(apply->operands));
    if (expanded) rewriter.bind(define->value, *expanded);
    return expanded.has_value();
  });
}

}  // namespace tenloom::loops
