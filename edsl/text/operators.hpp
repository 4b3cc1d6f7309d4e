#pragma once

// The built-in functions of the text language. Each is a row that hands its arguments to the C++ function of its name.

#include <optional>
#include <span>
#include <string_view>

#include "edsl/text/evaluator.hpp"

namespace tenloom::text {

/// `op` of scalars, or element by element if any operand is a tensor.
Value apply_to_values(Op op, std::span<const Value> operands, std::optional<DType> type = {});

/// Whether `name` is one of the built-ins that make scatters, loops, branches or derivatives.
bool is_structural(std::string_view name);
/// Whether a built-in of this name takes bodies, and so may name a definition without calling it.
bool takes_bodies(std::string_view name);

/// A call of a scalar operation, a cast or an operator.
Value call_operator(Evaluator& evaluator, const Syntax& call);

/// A call of a reduction over `axes`, which are in scope, with its other `arguments`.
Value call_reduction(Evaluator& evaluator, const Syntax& call, const std::vector<Axis>& axes,
                     std::span<const Syntax> arguments);

}  // namespace tenloom::text
