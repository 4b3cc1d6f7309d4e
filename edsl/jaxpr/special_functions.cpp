// Functions that the language lacks. Each is a series in `f64`, with enough terms for that type.

#include <cmath>
#include <numbers>

#include "edsl/jaxpr/call.hpp"

namespace tenloom::jaxpr {
namespace {

using std::numbers::pi;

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

Expr digamma(const Expr& x) {
  const Expr y = select(x < 0, 1 - x, x);
  const Expr z = y + shift;
  Expr positive = log(z) - 0.5 / z - stirling_tail(z, [](int n) { return 1.0 / n; }) / (z * z);
  for (int k = 0; k < shift; ++k) positive = positive - 1 / (y + k);
  const Expr angle = pi * (x - round(x));
  return select(x <= 0 && angle == 0, NAN, select(x < 0, positive - pi * cos(angle) / sin(angle), positive));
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

void add_special_functions(Primitives& primitives) {
  const auto add = [&](const char* name, Expr (*function)(const Expr&)) {
    primitives.emplace(name, elementwise(1, [function](const std::vector<Expr>& x, const Call&) {
                         if (!is_float(x[0].dtype())) throw Error("it takes floats");
                         return cast(x[0].dtype(), function(cast(f64, x[0])));
                       }));
  };
  add("bessel_i0e", [](const Expr& x) { return scaled_bessel(0, x); });
  add("bessel_i1e", [](const Expr& x) { return scaled_bessel(1, x); });
  add("lgamma", log_gamma);
  add("digamma", digamma);
  add("erf_inv", inverse_erf);
}

}  // namespace tenloom::jaxpr
