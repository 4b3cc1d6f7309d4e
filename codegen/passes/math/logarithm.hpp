#pragma once

// The steps of a logarithm, which `pow` takes too. ln x is n ln 2 + ln(1 + f), where n is whole and 1 + f lies between
// √½ and √2.

#include "codegen/passes/math/number.hpp"

namespace tenloom::loops::math {

struct Factors {
  Number n;  ///< Where the logarithm is infinite or NaN, so is this.
  Number f;  ///< Always finite.
};

Factors factors_of(const Number& x);

/// `series` is a fit of (2 atanh(s) / s - 2) / s² in s², for |s| <= 0.1716.
Number log_of(const Factors& factors, std::span<const double> series);

}  // namespace tenloom::loops::math
