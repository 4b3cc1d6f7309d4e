// Each activation, of a scalar and of a tensor.

#include <fmt/format.h>

#include <numbers>
#include <tenloom/edsl/operators/networks.hpp>
#include <tenloom/runtime/error.hpp>

#include "edsl/nodes.hpp"
#include "edsl/ops/operator_call.hpp"

namespace tenloom {
namespace {

void check_float(std::string_view name, const Expr& x) {
  if (!is_float(x.dtype()))
    throw Error(fmt::format("{} takes floats, not {}", name, name_of(x.dtype())), "cast it to f32 or f64");
}

}  // namespace

Expr relu(const Expr& x) {
  if (x.dtype() == boolean) throw Error("relu takes numbers, not bool", "cast it to an integer or float type");
  return is_float(x.dtype()) ? select(x <= 0, 0, x) : max(x, 0);
}

TenExpr relu(const TenExpr& x) {
  if (x.dtype() == boolean) {
    throw Error(fmt::format("relu takes numbers, not {}", describe(x)), "cast it to an integer or float type");
  }
  return compute("relu", x.shape(), {}, [&](const std::vector<Expr>& point) { return relu(x(point)); });
}

Expr gelu(const Expr& x, Approximation approximate) {
  using std::numbers::sqrt2;
  check_float("gelu", x);
  if (approximate == Approximation::none) return 0.5 * x * (1 + erf(x * (sqrt2 / 2)));
  return 0.5 * x * (1 + tanh(sqrt2 * std::numbers::inv_sqrtpi * (x + 0.044715 * (x * x * x))));
}

TenExpr gelu(const TenExpr& x, Approximation approximate) {
  OperatorCall{"gelu", {x}}.check_floats();
  return compute("gelu", x.shape(), {}, [&](const std::vector<Expr>& point) { return gelu(x(point), approximate); });
}

Expr silu(const Expr& x) {
  check_float("silu", x);
  return x * sigmoid(x);
}

TenExpr silu(const TenExpr& x) {
  OperatorCall{"silu", {x}}.check_floats();
  return compute("silu", x.shape(), {}, [&](const std::vector<Expr>& point) { return silu(x(point)); });
}

}  // namespace tenloom
