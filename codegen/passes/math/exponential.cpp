#include "codegen/passes/math/exponential.hpp"

#include <array>
#include <numbers>

#include "codegen/passes/math/functions.hpp"

namespace tenloom::loops::math {
namespace {

using std::numbers::ln2;

// (e^r - 1 - r) / r² for |r| <= 0.347. They leave e^r - 1 off by 1.7e-8 and by 3.2e-17.
constexpr std::array<double, 5> expm1_f32 = {0.49999997F, 0.16666543F, 0.0416672F, 0.00836658F, 0.001388252F};
constexpr std::array expm1_f64 = {0.5000000000000006,     0.16666666666666588,   0.04166666666657611,
                                  0.0083333333333899,     0.0013888888931793842, 0.0001984126971848372,
                                  2.4801504980763753e-05, 2.755740773246076e-06, 2.7626160583914677e-07,
                                  2.505381872667103e-08};

/// e^r - 1, for the r that goes with this x and n.
Number expm1_of_rest(const Number& x, const Number& n) {
  return expm1_reduced(multiply_add(n, -ln2_low(x), multiply_add(n, -ln2_high(x), x)), x.type().element);
}

}  // namespace

Exponent exponent_for(const Number& x, int offset) {
  const double rounder = x.rounder() + x.exponent_bias() + offset;
  const Number sum = multiply_add(x, std::numbers::log2e, rounder);
  return {sum - rounder, bits_of(sum)};
}

double ln2_high(const Number& like) { return like.pick(0x1.62e4p-1, 0x1.62e42fefa38p-1); }
double ln2_low(const Number& like) { return like.pick(0x1.7f7d1cp-20, 0x1.ef35793c7673p-45); }

Number expm1_reduced(const Number& r, DType precision) {
  const Number tail = precision == f32 ? polynomial(r, expm1_f32) : polynomial(r, expm1_f64);
  return multiply_add(tail, r * r, r);
}

Number expm1_for_saturating(const Number& x) {
  const Exponent exponent = exponent_for(x);
  const Number rest = expm1_reduced(multiply_add(exponent.n, -ln2, x), x.type().element);
  const Number power = exponent.power();
  return multiply_add(rest, power, power - 1);
}

/// 2^n is applied in two halves, so that the result overflows and underflows as it should. At the lower bound both are
/// 0, which spares e^-inf the slow handling that some CPUs give an underflow.
Number exp(const Number& x) {
  const int bias = x.exponent_bias();
  const Number bounded = clamp(x, -2 * bias * ln2, (bias + 2) * ln2);
  const auto [n, both_fields] = exponent_for(bounded, bias);
  const Number half = both_fields >> 1;
  const Number first = Exponent{n, half}.power();
  const Number second = Exponent{n, both_fields - half}.power();
  return multiply_add(expm1_of_rest(bounded, n), first, first) * second;
}

Number exp_of_negative(const Number& x) {
  const Number bounded = at_least(x, -(x.exponent_bias() + headroom) * ln2);
  const Exponent exponent = exponent_for(bounded, headroom);
  const Number power = exponent.power();
  return multiply_add(expm1_of_rest(bounded, exponent.n), power, power) * undo_headroom;
}

/// With e = e^-|x|, which cannot overflow, this is e / (1 + e) below 0 and 1 / (1 + e) above.
Number sigmoid(const Number& x) {
  const Number e = exp_of_negative(-abs(x));
  return select(x < 0, e, 1) / (e + 1);
}

/// With e = e^2|x| - 1, this is ±e / (e + 2). From the bound on, that is ±1.
Number tanh(const Number& x) {
  const Number size = at_most(abs(x), x.pick(10, 20));
  const Number e = expm1_for_saturating(size + size);
  return flip_sign(e / (e + 2), sign_of(x));
}

/// Half of the result is computed first, since 2^n may overflow where the result does not.
Number expm1(const Number& x) {
  const Number bounded = clamp(x, -20, 89);
  const Exponent exponent = exponent_for(bounded, -1);
  const Number power = exponent.power();
  const Number half = multiply_add(expm1_of_rest(bounded, exponent.n), power, power - 0.5);
  return select(abs(x) < 0x1p-25, x, half + half);
}

}  // namespace tenloom::loops::math
