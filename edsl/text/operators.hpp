#pragma once

// The built-in functions of the text language. Each is a row that hands its arguments to the C++ function of its name.

#include <optional>
#include <span>

#include "edsl/text/evaluator.hpp"

namespace tenloom::text {

/// `op` of scalars, or element by element if any operand is a tensor.
Value apply_to_values(Op op, std::span<const Value> operands, std::optional<DType> type = {});

/// A call of a scalar operation, a cast or an operator.
Value call_operator(Evaluator& evaluator, const Syntax& call);

/// A call of a reduction over `axes`, which are in scope, with its other `arguments`.
Value call_reduction(Evaluator& evaluator, const Syntax& call, const std::vector<Axis>& axes,
                     std::span<const Syntax> arguments);

}  // namespace tenloom::text
