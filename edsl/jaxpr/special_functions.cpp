// Functions that the language lacks. Each is computed in `f64`, and a series has enough terms for that type.

#include "edsl/jaxpr/special_functions.hpp"

#include <cmath>
#include <numbers>

#include "edsl/jaxpr/call.hpp"

namespace tenloom::jaxpr {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

/// `sin(pi * x)` and `cos(pi * x)`, which are exactly 0 where they should be.
Expr sin_pi(const Expr& x) {
  const Expr whole = round(x);
  const Expr value = sin(pi * (x - whole));
  return select(x == whole, x * 0, select(fmod(whole, 2) == 0, value, -value));
}

Expr cos_pi(const Expr& x) {
  const Expr whole = round(x);
  const Expr value = sin(pi * (0.5 - abs(x - whole)));
  return select(fmod(whole, 2) == 0 || value == 0, value, -value);
}

/// `exp(-|x|)` times the modified Bessel function of order 0 or 1.
Expr scaled_bessel(int order, const Expr& x) {
  const Expr size = abs(x);
  Expr rising = cast(f64, 1);
  for (int k = 40; k > 0; --k) rising = 1 + rising * (size * size) * (0.25 / (k * (k + order)));
  Expr falling = cast(f64, 1);
  const Expr inverse = 1 / size;
  for (int k = 24; k > 0; --k) falling = 1 + falling * inverse * (((2.0 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k));
  const Expr far = falling / sqrt(2 * pi * size);
  return order == 0 ? select(size < 20, rising * exp(-size), far)
                    : select(size < 20, rising * exp(-size) * x / 2, select(x < 0, -far, far));
}

/// The Bernoulli numbers B2 to B14.
constexpr std::array bernoulli = {1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6};
/// Stirling's series are taken this much further from 0.
constexpr int shift = 12;

/// The sum of `bernoulli[k] * weight(2k + 2) / z^2k`.
Expr stirling_tail(const Expr& z, double (*weight)(int)) {
  const Expr step = 1 / (z * z);
  Expr total = cast(f64, 0);
  for (int k = std::ssize(bernoulli); k > 0; --k) total = total * step + bernoulli[k - 1] * weight(2 * k);
  return total;
}

Expr digamma(const Expr& x) {
  const Expr y = select(x < 0, 1 - x, x);
  const Expr z = y + shift;
  Expr positive = log(z) - 0.5 / z - stirling_tail(z, [](int n) { return 1.0 / n; }) / (z * z);
  for (int k = 0; k < shift; ++k) positive = positive - 1 / (y + k);
  const Expr angle = pi * (x - round(x));
  return select(x < 0, select(angle == 0, NAN, positive - pi * cos(angle) / sin(angle)),
                select(x == 0, -1 / x, positive));
}

/// The sum of `(q + k)^-s` over all `k` from 0, by the Euler-Maclaurin formula.
Expr hurwitz_zeta(const Expr& s, const Expr& q) {
  const Expr z = q + 2 * shift;
  Expr tail = z / (s - 1) + 0.5;
  Expr factor = s / (2 * z);
  for (int n = 2; n <= 2 * std::ssize(bernoulli); n += 2) {
    tail = tail + bernoulli[n / 2 - 1] * factor;
    factor = factor * (s + (n - 1)) * (s + n) / (z * z * ((n + 1) * (n + 2)));
  }
  const Expr last = pow(z, -s);
  Expr total = select(last == 0, 0, tail * last);
  for (int k = 2 * shift - 1; k >= 0; --k) total = total + pow(q + k, -s);
  const Expr is_pole = q <= 0 && q == floor(q);
  const Expr is_undefined = s < 1 || (q <= 0 && s != floor(s)) || is_pole;
  return select(s == 1 || (is_pole && fmod(s, 2) == 0), HUGE_VAL, select(is_undefined, NAN, total));
}

Expr polygamma(const Expr& n, const Expr& x) {
  const Expr size = exp(log_gamma(n + 1)) * hurwitz_zeta(n + 1, x);
  return select(n < 0 || n != floor(n), NAN, select(n == 0, digamma(x), select(fmod(n, 2) == 0, -size, size)));
}

/// Halley's method, from a guess that is good to three digits.
Expr inverse_erf(const Expr& x) {
  constexpr double fit = 0.147;
  const Expr size = abs(x);
  const Expr depth = log1p(-size) + log1p(size);
  const Expr middle = 2 / (pi * fit) + depth / 2;
  Expr y = select(size < 0.01, size * (std::sqrt(pi) / 2), sqrt(sqrt(middle * middle - depth / fit) - middle));
  for (int step = 0; step < 3; ++step) {
    const Expr miss = select(size < 0.5, erf(y) - size, 1 - size - erfc(y)) * exp(y * y) * (std::sqrt(pi) / 2);
    y = y - miss / (1 + y * miss);
  }
  return select(size == 1, x * HUGE_VAL, select(x < 0, -y, y));
}

}  // namespace

Expr log_gamma(const Expr& x) {
  const Expr y = select(x < 0, 1 - x, x);
  const Expr z = select(y < shift, y + shift, y);
  Expr steps = y;
  for (int k = 1; k < shift; ++k) steps = steps * (y + k);
  const Expr tail = stirling_tail(z, [](int n) { return 1.0 / (n * (n - 1)); }) / z;
  const Expr positive = (z - 0.5) * log(z) - z + std::log(2 * pi) / 2 + tail - select(y < shift, log(steps), 0);
  const Expr reflected = log(pi / abs(sin(pi * (x - round(x))))) - positive;
  return select(abs(x) == HUGE_VAL, HUGE_VAL, select(x == 1 || x == 2, 0, select(x < 0, reflected, positive)));
}

Expr float_as_f64(const Expr& x) {
  if (!is_float(x.dtype())) throw Error("it takes floats");
  return cast(f64, x);
}

void add_special_functions(Primitives& primitives) {
  const auto add = [&](const char* name, Expr (*function)(const Expr&)) {
    primitives.emplace(name, elementwise(1, [function](const std::vector<Expr>& x, const Call&) {
                         return cast(x[0].dtype(), function(float_as_f64(x[0])));
                       }));
  };
  const auto add_binary = [&](const char* name, Expr (*function)(const Expr&, const Expr&)) {
    primitives.emplace(name, elementwise(2, [function](const std::vector<Expr>& x, const Call&) {
                         return cast(x[1].dtype(), function(float_as_f64(x[0]), float_as_f64(x[1])));
                       }));
  };
  add("sinpi", sin_pi);
  add("cospi", cos_pi);
  add("tanpi", [](const Expr& x) { return sin_pi(x) / cos_pi(x); });
  add("asinpi", [](const Expr& x) { return asin(x) / pi; });
  add("acospi", [](const Expr& x) { return acos(x) / pi; });
  add("atanpi", [](const Expr& x) { return atan(x) / pi; });
  add_binary("atan2pi", [](const Expr& y, const Expr& x) { return atan2(y, x) / pi; });
  add("exp2m1", [](const Expr& x) { return select(abs(x) < 1, expm1(x * ln2), exp2(x) - 1); });
  add("log2p1", [](const Expr& x) { return select(abs(x) < 0.5, log1p(x) / ln2, log2(1 + x)); });
  add_binary("zeta", hurwitz_zeta);
  add_binary("polygamma", polygamma);
  add("bessel_i0e", [](const Expr& x) { return scaled_bessel(0, x); });
  add("bessel_i1e", [](const Expr& x) { return scaled_bessel(1, x); });
  add("lgamma", log_gamma);
  add("digamma", digamma);
  add("erf_inv", inverse_erf);
}

}  // namespace tenloom::jaxpr
