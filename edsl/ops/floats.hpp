#pragma once

#include <tenloom/edsl/arithmetic.hpp>

namespace tenloom {

/// The type in which to compute with sizes on behalf of floats of `type`, which may be too narrow to hold one.
constexpr DType counting_type(DType type) { return size_of(type) < 4 ? f32 : type; }

/// The mean of `count` floats that add up to `total`.
inline Expr mean_of(const Expr& total, const Expr& count) {
  const DType type = counting_type(total.dtype());
  return cast(total.dtype(), cast(type, total) / cast(type, count));
}

}  // namespace tenloom
