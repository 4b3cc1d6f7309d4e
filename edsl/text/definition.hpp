#pragma once

#include <vector>

#include <tenloom/edsl/function.hpp>

#include "edsl/text/evaluator.hpp"

namespace tenloom::text {

/// Runs the statements of a `def`, and gives its outputs.
std::vector<TenExpr> run_body(Evaluator& evaluator, const Syntax& definition);

/// The function that a `def` stands for. `evaluator` is new, and is left with the definition's names.
Function define_function(Evaluator& evaluator, const Syntax& definition);

/// The outputs of a `def` whose body is run again, by the new `evaluator`, on the arguments of a `call` in `caller`.
std::vector<TenExpr> inline_definition(Evaluator& evaluator, const Syntax& definition, const Function& function,
                                       Evaluator& caller, const Syntax& call, std::span<const TenExpr> given,
                                       std::span<const Syntax> written);

}  // namespace tenloom::text
