#pragma once

// The math functions that are polynomials. Each lane's result depends on that lane alone. docs/math.md gives their
// errors; run `./dev sweep` after changing one.
//
// Every table of coefficients is a minimax fit of the function that its comment names, weighted for the relative error
// of the final result, and rounded to its type.

#include "codegen/passes/math/number.hpp"

namespace tenloom::loops::math {

// For f32 and f64.
Number exp(const Number& x);
/// The same, in fewer steps, for an x that is not above 0.
Number exp_of_negative(const Number& x);
Number sigmoid(const Number& x);
Number tanh(const Number& x);
Number log(const Number& x);

// For both types too, but right only up to a limit. `with_huge_angles` takes the result of one, and adds a branch to
// the C library for the lanes beyond that, unless `bound`, a rough upper bound on |x|, rules them out.
Number sin(const Number& x);
Number cos(const Number& x);
Number with_huge_angles(Op op, const Number& x, double bound, const Number& result);

// For f32 only.
Number expm1(const Number& x);
Number log1p(const Number& x);
Number erf(const Number& x);
Number erfc(const Number& x);
Number pow(const Number& x, const Number& y);

}  // namespace tenloom::loops::math
