#include "edsl/gradients/rules.hpp"

#include <numbers>

namespace tenloom::gradients {
namespace {

/// The adjoint of `x`, where `y` is a function of it alone and has the adjoint `g`. Nothing if that is always 0.
std::optional<Expr> through_function(Op op, const Expr& x, const Expr& y, const Expr& g) {
  using namespace std::numbers;  // NOLINT(google-build-using-namespace)
  switch (op) {
    case Op::neg: return -g;
    case Op::abs: return g * select(x < 0, -1, select(x > 0, 1, stop_gradient(x)));
    case Op::cast: return cast(x.dtype(), g);
    case Op::sqrt: return g * 0.5 / y;
    case Op::cbrt: return g / (3 * y * y);
    case Op::exp: return g * y;
    case Op::exp2: return g * y * ln2;
    case Op::expm1: return g * exp(x);
    case Op::log: return g / x;
    case Op::log2: return g * log2e / x;
    case Op::log10: return g * log10e / x;
    case Op::log1p: return g / (1 + x);
    case Op::sin: return g * cos(x);
    case Op::cos: return -g * sin(x);
    case Op::tan: return g * (1 + y * y);
    case Op::asin: return g / sqrt((1 - x) * (1 + x));
    case Op::acos: return -g / sqrt((1 - x) * (1 + x));
    case Op::atan: return g / (1 + x * x);
    case Op::sinh: return g * cosh(x);
    case Op::cosh: return g * sinh(x);
    case Op::tanh: return g * (1 - y * y);
    case Op::asinh: return g / sqrt(x * x + 1);
    case Op::acosh: return g / sqrt((x - 1) * (x + 1));
    case Op::atanh: return g / ((1 - x) * (1 + x));
    case Op::erf: return g * (2 * inv_sqrtpi) * exp(-x * x);
    case Op::erfc: return g * (-2 * inv_sqrtpi) * exp(-x * x);
    case Op::sigmoid: return g * y * (1 - y);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Flow> flow_to(const Expr& operation, std::size_t position, const Expr& result, const Expr& adjoint) {
  const Op op = operation->as<node::Operation>()->op;
  const Expr& g = adjoint;
  const Expr& a = operation->operands[0];
  if (operation->operands.size() == 1) {
    const std::optional<Expr> passed = through_function(op, a, result, g);
    return passed ? std::optional(Flow{*passed}) : std::nullopt;
  }
  const Expr& b = operation->operands[1];
  const bool is_first = position == 0;
  const Expr& own = is_first ? a : b;
  const Expr& other = is_first ? b : a;
  switch (op) {
    case Op::add: return Flow{g};
    case Op::sub: return Flow{is_first ? g : -g};
    case Op::mul: return Flow{g * other};
    case Op::fma: return Flow{position == 2 ? g : g * other};
    case Op::div: return Flow{is_first ? g / b : -g * result / b};
    case Op::mod:
    case Op::fmod: return Flow{is_first ? g : -g * round((a - result) / b)};
    case Op::min: return Flow{select(a == b, g * 0.5, g), !(other < own)};
    case Op::max: return Flow{select(a == b, g * 0.5, g), !(own < other)};
    case Op::select: return Flow{g, position == 1 ? a : !a};
    case Op::atan2: return Flow{(is_first ? g : -g) * other / (a * a + b * b)};
    case Op::pow: return is_first ? Flow{g * b * pow(a, b - 1), b != 0} : Flow{g * result * log(a), a != 0};
    default: return std::nullopt;
  }
}

}  // namespace tenloom::gradients
