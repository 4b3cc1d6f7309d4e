#pragma once

#include <optional>
#include <span>

#include "edsl/nodes.hpp"

namespace tenloom {

Expr whole_literal(__int128 value);
Expr real_literal(double as_f64, float as_f32);

/// Plain arithmetic on literals gives a literal, so that `x * (1.0 / 3)` suits an `x` of any float type.
std::optional<Expr> fold_literals(Op op, std::span<const Expr> operands);

}  // namespace tenloom
