#pragma once

#include "edsl/index/index.hpp"

namespace tenloom::proofs {

struct Quotient {
  Index quotient;
  Index remainder;
};

/// Long division of indices as polynomials in their atoms. `quotient * divisor + remainder` is always the dividend, but
/// nothing is promised of the remainder's size.
Quotient divide(const Index& dividend, const Index& divisor);

}  // namespace tenloom::proofs
