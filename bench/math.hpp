#pragma once

#include "bench/row.hpp"
#include "edsl/op.hpp"

namespace tenloom::bench {

/// One math function of `f32` values that stay in the cache, on one thread, against SLEEF.
Row math_row(Op op);

}  // namespace tenloom::bench
