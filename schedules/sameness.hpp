#pragma once

// Comparisons by structure. They may miss that two things compute the same, but never claim it wrongly.

#include "edsl/nodes.hpp"

namespace tenloom {

/// For two stages of one shape, whose axes go together in order.
bool is_same_definition(const Compute& a, const Compute& b);
bool is_same_value(const Expr& a, const Expr& b);

}  // namespace tenloom
