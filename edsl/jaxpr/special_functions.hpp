#pragma once

#include <tenloom/edsl/expr.hpp>

namespace tenloom::jaxpr {

/// A float as an `f64`. Throws for any other type.
Expr float_as_f64(const Expr& x);

/// `log(|gamma(x)|)` of an `f64`.
Expr log_gamma(const Expr& x);

}  // namespace tenloom::jaxpr
