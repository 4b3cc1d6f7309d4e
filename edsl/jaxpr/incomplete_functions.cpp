// The incomplete gamma and beta functions. Their continued fractions need more terms as their parameters grow, so each
// is a loop, in `f64`.

#include <cmath>
#include <tenloom/edsl/operators.hpp>

#include "edsl/jaxpr/call.hpp"
#include "edsl/jaxpr/special_functions.hpp"

namespace tenloom::jaxpr {
namespace {

using Operands = std::vector<Expr>;

/// A step of `1 / (b0 + a1 / (b1 + a2 / (b2 + ...)))`.
struct Term {
  Expr a;
  Expr b;
};
using Terms = Term (*)(const Operands& x, const Expr& n);

/// The terms that are needed grow as the square root of a parameter.
constexpr int longest_series = 100'000;

/// The denominator of such a fraction, by Lentz's method. An element stops changing once it has converged, so it does
/// not depend on its neighbours.
TenExpr continued_fraction(const ShapeExpr& shape, const std::function<Operands(const Indices&)>& operands,
                           Terms terms) {
  const auto nonzero = [](const Expr& value) { return select(value == 0, 1e-300, value); };
  const TenExpr first = compute("first", shape, {},
                                [&](const Indices& point) { return nonzero(terms(operands(point), cast(f64, 0)).b); });
  const Tensors start = {full({}, true), full({}, cast(f64, 1)), full(shape, true), first, first, zeros(shape, f64)};
  return while_loop(start, [&](const Tensors& now) {
    const TenExpr& n = now[1];
    Tensors next = compute_tuple({"is_open", "value", "upper", "lower"}, shape, {}, [&](const Indices& point) {
      const Term term = terms(operands(point), n());
      const Expr upper = nonzero(term.b + term.a / now[4](point));
      const Expr lower = 1 / nonzero(term.b + term.a * now[5](point));
      const Expr is_open = now[2](point);
      return Operands{is_open && abs(upper * lower - 1) > 1e-15, now[3](point) * select(is_open, upper * lower, 1),
                      upper, lower};
    });
    const TenExpr is_any_open = shape.rank() == 0 ? next[0] : max(next[0]);
    next.insert(next.begin(), {make_compute("goes_on", {}, {is_any_open() && n() < longest_series}), n + 1});
    return next;
  })[3];
}

/// The primitive whose element is `finish` of its operands and of the fraction of `terms`.
Primitive by_fraction(int count, Terms terms, const std::function<Expr(const Operands&, const Expr&)>& finish) {
  return single(count, [terms, finish](const Call& call) {
    const ShapeExpr shape = call.result_shape();
    const auto operands = [&](const Indices& point) {
      Operands elements;
      for (const Value& operand : call.operands) elements.push_back(float_as_f64(element_of(operand, shape, point)));
      return elements;
    };
    const TenExpr denominators = continued_fraction(shape, operands, terms);
    return compute(call.name(), shape, {}, [&](const Indices& point) {
      return cast(dtype_of(call.operands[0]), finish(operands(point), 1 / denominators(point)));
    });
  });
}

/// Whether the fraction for the integral from `x` up converges faster than that for the integral up to `x`.
Expr takes_upper(const Expr& a, const Expr& x) { return x > a + 1; }

Term gamma_term(const Operands& operands, const Expr& n) {
  const Expr& a = operands[0];
  const Expr& x = operands[1];
  const Expr half = floor(n / 2);
  return {select(takes_upper(a, x), n * (a - n), select(n == 2 * half, half, -a - half) * x),
          select(takes_upper(a, x), x + 2 * n + 1 - a, a + n)};
}

Expr incomplete_gamma(bool upper, const Expr& a, const Expr& x, const Expr& fraction) {
  const Expr part = select(x == 0 || x == HUGE_VAL || a == 0 || a == HUGE_VAL, 0,
                           min(exp(a * log(x) - x - log_gamma(a + 1)) * (a * fraction), 1));
  const Expr is_defined = a >= 0 && x >= 0 && (a > 0 || x > 0);
  return select(is_defined, select((takes_upper(a, x) || a == 0) == upper, part, 1 - part), NAN);
}

/// The fraction converges quickly on one side of the mean, and `I(a, b, x)` is `1 - I(b, a, 1 - x)`.
Expr is_mirrored(const Operands& x) { return x[2] > (x[0] + 1) / (x[0] + x[1] + 2); }

Term beta_term(const Operands& operands, const Expr& n) {
  const Expr mirrored = is_mirrored(operands);
  const Expr a = select(mirrored, operands[1], operands[0]);
  const Expr b = select(mirrored, operands[0], operands[1]);
  const Expr x = select(mirrored, 1 - operands[2], operands[2]);
  const Expr m = floor(n / 2);
  return {select(n == 2 * m, m * (b - m), -(a + m) * (a + b + m)) * x / ((a + n - 1) * (a + n)), cast(f64, 1)};
}

Expr incomplete_beta(const Operands& operands, const Expr& fraction) {
  const Expr& a = operands[0];
  const Expr& b = operands[1];
  const Expr& x = operands[2];
  const Expr scale = exp(a * log(x) + b * log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b));
  const Expr inside = select(is_mirrored(operands), 1 - scale * fraction / b, scale * fraction / a);
  // In these limits all of the distribution is at one end.
  const Expr is_at_zero = a == 0 || b == HUGE_VAL;
  const Expr is_at_one = b == 0 || a == HUGE_VAL;
  const Expr is_defined = a >= 0 && b >= 0 && x >= 0 && x <= 1 && !(is_at_zero && is_at_one);
  return select(is_defined, select(x == 0 || (is_at_one && x < 1), 0, select(x == 1 || is_at_zero, 1, inside)), NAN);
}

}  // namespace

void add_incomplete_functions(Primitives& primitives) {
  for (const bool upper : {false, true}) {
    primitives.emplace(upper ? "igammac" : "igamma",
                       by_fraction(2, gamma_term, [upper](const Operands& x, const Expr& fraction) {
                         return incomplete_gamma(upper, x[0], x[1], fraction);
                       }));
  }
  primitives.emplace("regularized_incomplete_beta", by_fraction(3, beta_term, incomplete_beta));
}

}  // namespace tenloom::jaxpr
