#include <array>

#include "codegen/passes/math/exponential.hpp"
#include "codegen/passes/math/functions.hpp"

namespace tenloom::loops::math {
namespace {

// -ln(erfc(a)) / a - 1 for 0 <= a <= 4. It leaves erf off by 3.9e-8.
constexpr std::array<double, 8> erf_exponent = {0.12837921F,    0.63661623F,   0.10281726F,    -0.019332724F,
                                                0.00022520227F, 0.0012347098F, -0.0003738813F, 3.9578797e-05F};

// Their quotient is sqrt_pi - (e^-a² / erfc(a) - 1) / a for 0 <= a <= 10.2. It leaves erfc off by 1.8e-8.
constexpr double sqrt_pi = 1.7724539F;
constexpr std::array<double, 4> erfc_numerator = {0.6440737F, 0.5583992F, 0.22212085F, 0.038505152F};
constexpr std::array<double, 5> erfc_denominator = {1, 1.2911876F, 0.78750616F, 0.2560914F, 0.038510036F};

/// -a² - n ln 2. Rounding a² first would cost the exponential up to 64 ulp.
Number reduce_square(const Number& a, const Number& n) {
  const Number whole = n * -ln2_high(a);
  if (a.target().has_fma) return multiply_add(n, -ln2_low(a), multiply_add(-a, a, whole));
  const Number bits = bits_of(a);
  const Number high = from_bits(bits & bits.like(0xFFFFF000));  // Of 12 digits, so that its square is exact.
  return (whole - high * high) - multiply_add(a - high, a + high, n * ln2_low(a));
}

}  // namespace

/// 1 - e^-t, where t = -ln(erfc |x|) is nearly a parabola. One formula then serves from 0 to where erf is 1.
Number erf(const Number& x) {
  const Number a = at_most(abs(x), 4);
  const Number t = multiply_add(polynomial(a, erf_exponent), a, a);
  return flip_sign(abs(expm1_for_saturating(-t)), sign_of(x));
}

/// For a >= 0, erfc(a) is e^-a² / (1 + a s), where the slope s rises gently from 2 / √π to √π.
Number erfc(const Number& x) {
  const Number a = at_most(abs(x), 11.5);  // There the power of two is 0.
  const Exponent exponent = exponent_for(-a * a, headroom);
  const Number power = exponent.power();
  const Number gaussian = multiply_add(expm1_reduced(reduce_square(a, exponent.n), f32), power, power);
  const Number slope = sqrt_pi - polynomial(a, erfc_numerator) / polynomial(a, erfc_denominator);
  const Number tail = gaussian / multiply_add(a, slope, 1) * undo_headroom;
  return select(x < 0, 2 - tail, tail);
}

}  // namespace tenloom::loops::math
