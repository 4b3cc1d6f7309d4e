#pragma once

#include <optional>
#include <string_view>

#include "edsl/text/evaluator.hpp"

namespace tenloom::text {

/// Whether a built-in of this name takes bodies, and so may name a definition without calling it.
bool takes_bodies(std::string_view name);

/// Whether `name` is one of the built-ins that make scatters, loops, branches or derivatives.
bool is_structural(std::string_view name);

/// The result of a call of one of those.
Value call_structural(Evaluator& evaluator, const Syntax& call);

}  // namespace tenloom::text
