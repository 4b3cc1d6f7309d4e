#pragma once

// Index arithmetic is exact, while the program's own wraps. The two agree in any call that meets these conditions.

#include <optional>

#include "edsl/nodes.hpp"

namespace tenloom {

/// That a named dimension is at most 2^40.
SizeCondition limit_of(const Var& dimension);

/// That an expression with a normal form stays well inside 64 bits, unless the limit on dimensions says so already.
std::optional<SizeCondition> overflow_condition(const Expr& expr);

/// Whether a condition is one of the above, and so tells nothing that is of use in simplifying.
bool is_limit(const SizeCondition& condition);

}  // namespace tenloom
