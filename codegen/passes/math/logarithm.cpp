#include "codegen/passes/math/logarithm.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "codegen/passes/math/functions.hpp"

namespace tenloom::loops::math {
namespace {

// As `log_of` asks. They leave the logarithm off by 8.1e-10 and by 1.2e-18.
constexpr std::array<double, 3> series_f32 = {0.66666776F, 0.3997758F, 0.29870927F};
constexpr std::array series_f64 = {0.6666666666666734,  0.3999999999941652, 0.28571428742072613, 0.22222198599158452,
                                   0.18183563214543755, 0.1531407429925073, 0.14795749909845832};

// For (ln(1 + f) - f) / f². It leaves the logarithm off by 3.5e-08 of itself.
constexpr std::array<double, 8> direct_series = {-0.4999999F,  0.3333395F,  -0.25001755F, 0.19962072F,
                                                 -0.16570508F, 0.14917974F, -0.14307521F, 0.08734841F};

/// The factors of a positive normal number, with `excess` taken from its exponent field in place of the bias.
Factors split(const Number& x, const Number& excess) {
  constexpr double root = std::numbers::sqrt2 / 2;
  const auto pattern = [&](double real) {
    return x.pick<std::uint64_t>(std::bit_cast<std::uint32_t>(static_cast<float>(real)),
                                 std::bit_cast<std::uint64_t>(real));
  };
  const Number bits = bits_of(x);
  // The sum carries into the exponent field just where the significand reaches √2.
  const Number moved = bits + bits.like(pattern(1) - pattern(root));
  const Number fraction = moved & bits.like((std::uint64_t{1} << x.fraction_bits()) - 1);
  // AVX2 cannot convert 64-bit integers, so the field becomes a float by way of the rounder's low bits.
  const Number field = from_bits((moved >> x.fraction_bits()) ^ bits.like(pattern(x.rounder())));
  return {field - excess, from_bits(fraction + bits.like(pattern(root))) - 1};
}

/// `ordinary` where x is positive and finite, and elsewhere the logarithm of x.
Number with_special_values(const Number& x, const Number& ordinary) {
  const Number special = select(equal(x, 0), -HUGE_VAL, x.like(NAN));
  return select(0 < x, select(x < HUGE_VAL, ordinary, x), special);
}

}  // namespace

Factors factors_of(const Number& x) {
  const int digits = x.fraction_bits();
  const double excess = x.rounder() + x.exponent_bias();
  const Number is_subnormal = x < std::ldexp(1, 1 - x.exponent_bias());
  const Number normal = select(is_subnormal, x * std::ldexp(1, digits), x);
  const auto [n, f] = split(normal, select(is_subnormal, x.like(excess + digits), excess));
  return {with_special_values(x, n), f};
}

/// With s = f / (2 + f), ln(1 + f) is 2 atanh(s). Its first term 2s is written f - s f, so that the largest part of the
/// sum is exact.
Number log_of(const Factors& factors, std::span<const double> series) {
  const auto& [n, f] = factors;
  const Number s = f / (f + 2);
  const Number square = s * s;
  const Number correction = multiply_add(polynomial(square, series), square, -f);
  return multiply_add(n, std::numbers::ln2, multiply_add(s, correction, f));
}

/// In `f32` a longer series is quicker than the division.
Number log(const Number& x) {
  const auto from = [&](const Factors& factors) {
    if (x.type().element == f64) return log_of(factors, series_f64);
    const auto& [n, f] = factors;
    return multiply_add(n, std::numbers::ln2, multiply_add(polynomial(f, direct_series), f * f, f));
  };
  const Number is_normal = both(std::ldexp(1, 1 - x.exponent_bias()) < x, x < HUGE_VAL);
  const Number usual = from(split(x, x.like(x.rounder() + x.exponent_bias())));
  return unless_rare(negated(is_normal), "log", usual, [&] { return from(factors_of(x)); });
}

/// The logarithm of the rounded sum, and to first order what the rounding lost.
Number log1p(const Number& x) {
  const Number sum = x + 1;
  const Number lost = x - (sum - 1);
  const Number result = log_of(split(sum, x.like(x.rounder() + x.exponent_bias())), series_f32) + lost / sum;
  return select(equal(x, 0), x, with_special_values(sum, result));
}

}  // namespace tenloom::loops::math
