#include <fmt/format.h>

#include <cmath>

#include "edsl/jaxpr/call.hpp"

namespace tenloom::jaxpr {
namespace {

using Operands = std::vector<Expr>;

int bits_in(const Expr& x) { return 8 * size_of(x.dtype()); }

/// The same bits as an integer, with or without a sign.
Expr as_integer(const Expr& x, bool with_sign) { return bitcast(integer_type(size_of(x.dtype()), with_sign), x); }

Expr sign_of(const Expr& x) { return is_unsigned(x.dtype()) ? min(x, 1) : select(x > 0, 1, select(x < 0, -1, x)); }

/// Whether a division that floors gives one less than a division that truncates.
Expr rounds_down(const Expr& a, const Expr& b) {
  return is_signed(a.dtype()) ? a % b != 0 && (a ^ b) < 0 : Expr(false);
}

Expr divide(const Operands& x, const Call& /*call*/) {
  if (is_float(x[0].dtype())) return x[0] / x[1];
  return select(x[1] == 0, ~cast(x[0].dtype(), 0), x[0] / x[1] + cast(x[0].dtype(), rounds_down(x[0], x[1])));
}

Expr remainder(const Operands& x, const Call& /*call*/) {
  if (is_float(x[0].dtype())) return fmod(x[0], x[1]);
  return select(x[1] == 0, x[0], x[0] % x[1] - select(rounds_down(x[0], x[1]), x[1], 0));
}

Expr integer_power(const Operands& x, const Call& call) {
  const std::int64_t exponent = read_count(call["y"], -INT32_MAX);
  if (exponent < 0 && !is_float(x[0].dtype())) throw Error("an integer cannot have a negative power");
  std::optional<Expr> power;
  Expr square = x[0];
  for (std::int64_t left = std::abs(exponent); left > 0; left /= 2, square = square * square) {
    if (left % 2 == 1) power = power ? *power * square : square;
  }
  return !power ? cast(x[0].dtype(), 1) : exponent < 0 ? 1 / *power : *power;
}

/// The operands after the first are the coefficients, from the constant term up.
Expr polynomial(const Operands& x, const Call& /*call*/) {
  if (x.size() < 2) throw Error("it needs at least one coefficient");
  Expr total = x.back();
  for (std::size_t i = x.size() - 2; i > 0; --i)
    total = is_float(total.dtype()) ? fma(total, x[0], x[i]) : total * x[0] + x[i];
  return total;
}

Expr round_to_whole(const Operands& x, const Call& call) {
  const Json& method = call["rounding_method"];
  if (method == "TO_NEAREST_EVEN") return round(x[0]);
  if (method != "AWAY_FROM_ZERO") throw Error(fmt::format("unknown rounding_method {:.40}", method.dump()));
  const Expr whole = trunc(x[0]);
  return select(abs(x[0] - whole) >= 0.5, whole + sign_of(x[0]), whole);
}

Expr next_after(const Operands& x, const Call& /*call*/) {
  const Expr bits = as_integer(x[0], true);
  const Expr least = select(x[1] < 0, (cast(bits.dtype(), 1) << (bits_in(bits) - 1)) + 1, 1);
  const Expr next = select(x[0] == 0, least, select((x[0] < x[1]) == (x[0] > 0), bits + 1, bits - 1));
  return select(x[0] < x[1] || x[1] < x[0], bitcast(x[0].dtype(), next), select(x[0] == x[1], x[1], x[0] + x[1]));
}

Expr count_ones(const Expr& x) {
  Expr counts = as_integer(x, false);
  const std::uint64_t all = Scalar::highest(counts.dtype()).bits;
  for (int width = 1; width < bits_in(x); width *= 2) {
    const std::uint64_t mask = all / ((std::uint64_t{1} << width) + 1);
    counts = (counts & mask) + (counts >> width & mask);
  }
  return cast(x.dtype(), counts);
}

Expr count_leading_zeros(const Operands& x, const Call& /*call*/) {
  Expr filled = as_integer(x[0], false);
  for (int width = 1; width < bits_in(filled); width *= 2) filled = filled | filled >> width;
  return cast(x[0].dtype(), count_ones(~filled));
}

Expr high_product(const Operands& x, const Call& /*call*/) {
  const int half = bits_in(x[0]) / 2;
  const std::uint64_t low = (std::uint64_t{1} << half) - 1;
  const Expr carry = cast(x[0].dtype(), as_integer((x[0] & low) * (x[1] & low), false) >> half);
  const Expr first = (x[0] >> half) * (x[1] & low) + carry;
  const Expr second = (x[0] & low) * (x[1] >> half) + (first & low);
  return (x[0] >> half) * (x[1] >> half) + (first >> half) + (second >> half);
}

/// An integer that sorts as `x` does in IEEE's total order.
Expr sort_key(const Expr& x) {
  if (!is_float(x.dtype())) return x;
  const Expr bits = as_integer(x, true);
  return select(bits < 0, bits ^ make_constant(Scalar::highest(bits.dtype())), bits);
}

Expr select_case(const Operands& x, const Call& /*call*/) {
  if (is_float(x.at(0).dtype())) throw Error("its selector must be a bool or an integer");
  if (x[0].dtype() == boolean && x.size() > 3) throw Error("a bool cannot select among more than two cases");
  Expr chosen = x.at(1);
  for (std::size_t i = 2; i < x.size(); ++i)
    chosen = select(x[0].dtype() == boolean ? x[0] : x[0] >= i - 1, x[i], chosen);
  return chosen;
}

Expr reduce_precision(const Operands& x, const Call& call) {
  const DType type = x[0].dtype();
  const int own_fraction = type == f64 ? 52 : type == f32 ? 23 : type == f16 ? 10 : 7;
  const std::int64_t dropped = own_fraction - read_count(call["mantissa_bits"], 0);
  const std::int64_t exponent_bits = read_count(call["exponent_bits"], 1);
  Expr value = x[0];
  if (dropped > 0) {
    const Expr bits = as_integer(value, false);
    value =
        bitcast(type, (bits + ((std::uint64_t{1} << (dropped - 1)) - 1) + (bits >> dropped & 1)) >> dropped << dropped);
  }
  if (exponent_bits < bits_in(value) - 1 - own_fraction) {
    const int bias = (1 << (exponent_bits - 1)) - 1;
    value = select(abs(value) >= std::ldexp(2.0, bias), value * HUGE_VAL,
                   select(abs(value) < std::ldexp(2.0, -bias), value * 0, value));
  }
  return select(x[0] == x[0], value, x[0]);  // NOLINT(misc-redundant-expression)
}

/// The primitives that are just one of the language's operations, under its name or another.
void add_operations(Primitives& primitives) {
  const auto add_op = [&](const char* name, Op op) {
    primitives.emplace(
        name, elementwise(info(op).arity, [op](const Operands& x, const Call&) { return tenloom::apply(op, x); }));
  };
  for (const char* name :
       {"add",   "abs",   "min",   "max", "sqrt", "floor", "ceil", "exp",   "exp2",         "expm1", "log",
        "log1p", "sin",   "cos",   "tan", "asin", "acos",  "atan", "atan2", "sinh",         "cosh",  "tanh",
        "asinh", "acosh", "atanh", "erf", "erfc", "cbrt",  "log2", "fma",   "stop_gradient"})
    add_op(name, *op_named(name));
  for (const auto& [name, op] : std::initializer_list<std::pair<const char*, Op>>{{"add_any", Op::add},
                                                                                  {"sub", Op::sub},
                                                                                  {"fmuladd", Op::fma},
                                                                                  {"neg", Op::neg},
                                                                                  {"logistic", Op::sigmoid},
                                                                                  {"and", Op::bit_and},
                                                                                  {"or", Op::bit_or},
                                                                                  {"xor", Op::bit_xor},
                                                                                  {"not", Op::bit_not},
                                                                                  {"shift_left", Op::shift_left},
                                                                                  {"eq", Op::equal},
                                                                                  {"ne", Op::not_equal},
                                                                                  {"lt", Op::less},
                                                                                  {"le", Op::less_equal}})
    add_op(name, op);
}

}  // namespace

void add_elementwise(Primitives& primitives) {
  const auto add = [&](const char* name, int count, std::function<Expr(const Operands&, const Call&)> rule) {
    primitives.emplace(name, elementwise(count, std::move(rule)));
  };
  add_operations(primitives);

  add("gt", 2, [](const Operands& x, const Call&) { return x[0] > x[1]; });
  add("ge", 2, [](const Operands& x, const Call&) { return x[0] >= x[1]; });
  add("eq_to", 2, [](const Operands& x, const Call&) { return sort_key(x[0]) == sort_key(x[1]); });
  add("lt_to", 2, [](const Operands& x, const Call&) { return sort_key(x[0]) < sort_key(x[1]); });
  add("le_to", 2, [](const Operands& x, const Call&) { return sort_key(x[0]) <= sort_key(x[1]); });
  add("mul", 2, [](const Operands& x, const Call& call) {
    return call.has("out_dtype") ? cast(call.type("out_dtype"), x[0]) * cast(call.type("out_dtype"), x[1])
                                 : x[0] * x[1];
  });
  add("div", 2, divide);
  add("rem", 2, remainder);
  add("mulhi", 2, high_product);
  add("square", 1, [](const Operands& x, const Call&) { return x[0] * x[0]; });
  add("one_minus_square", 1, [](const Operands& x, const Call&) { return (1 + x[0]) * (1 - x[0]); });
  add("polynomial", Primitive::any, polynomial);
  add("integer_pow", 1, integer_power);
  add("pow", 2, [](const Operands& x, const Call&) {
    return pow(x[0], is_integer(x[1].dtype()) ? cast(x[0].dtype(), x[1]) : x[1]);
  });
  add("rsqrt", 1, [](const Operands& x, const Call&) { return 1 / sqrt(x[0]); });
  add("sign", 1, [](const Operands& x, const Call&) { return sign_of(x[0]); });
  add("round", 1, round_to_whole);
  add("nextafter", 2, next_after);
  add("is_finite", 1, [](const Operands& x, const Call&) { return abs(x[0]) < HUGE_VAL; });
  add("clamp", 3, [](const Operands& x, const Call&) { return clamp(x[1], x[0], x[2]); });
  add("select_n", Primitive::any, select_case);
  add("convert_element_type", 1,
      [](const Operands& x, const Call& call) { return cast(call.type("new_dtype"), x[0]); });
  add("reduce_precision", 1, reduce_precision);
  add("population_count", 1, [](const Operands& x, const Call&) { return count_ones(x[0]); });
  add("clz", 1, count_leading_zeros);
  for (const bool with_sign : {false, true}) {
    add(with_sign ? "shift_right_arithmetic" : "shift_right_logical", 2, [with_sign](const Operands& x, const Call&) {
      if (!is_integer(x[0].dtype()) || x[0].dtype() != x[1].dtype()) return x[0] >> x[1];
      return cast(x[0].dtype(), as_integer(x[0], with_sign) >> as_integer(x[1], with_sign));
    });
  }
  add("dim_as_value", 0,
      [](const Operands&, const Call& call) { return cast(call.result_type(), Expr(read_size(call["dim"]))); });
}

}  // namespace tenloom::jaxpr
