#pragma once

// The steps of an exponential, for the functions that are built on one. e^x is 2^n e^r, where n is whole and
// r = x - n ln 2 lies within ±ln(2) / 2.

#include "codegen/passes/math/number.hpp"

namespace tenloom::loops::math {

struct Exponent {
  Number n;
  Number field;  ///< An integer whose low bits are the exponent field of 2^(n + offset).

  /// 2^(n + offset), which must be a normal number; one step below those it is 0.
  Number power() const { return from_bits(field << n.fraction_bits()); }
};

/// The n for this x.
Exponent exponent_for(const Number& x, int offset = 0);

/// ln 2 in two parts, of which the first is so short that its product with any n is exact.
double ln2_high(const Number& like);
double ln2_low(const Number& like);

/// e^r - 1, as precise as the type `precision` needs.
Number expm1_reduced(const Number& r, DType precision);

/// e^x - 1, for an x at which e^x is a normal number. It takes ln 2 in one part, so its error grows with n: it is for
/// functions that level off as fast.
Number expm1_for_saturating(const Number& x);

/// A result that may be subnormal is computed 2^headroom times too large, and rounded by a last multiplication.
inline constexpr int headroom = 64;
inline constexpr double undo_headroom = 0x1p-64;

}  // namespace tenloom::loops::math
