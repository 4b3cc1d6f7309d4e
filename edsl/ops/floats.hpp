#pragma once

#include <tenloom/edsl/arithmetic.hpp>

namespace tenloom {

/// The type in which to compute with sizes on behalf of floats of `type`, which may be too narrow to hold one.
constexpr DType counting_type(DType type) { return size_of(type) < 4 ? f32 : type; }

/// An operator of several stages takes 16-bit floats as `f32`, and rounds only its result.
inline TenExpr widened(const TenExpr& x) { return is_half(x.dtype()) ? cast(f32, x) : x; }
inline std::optional<TenExpr> widened(const std::optional<TenExpr>& x) { return x ? std::optional(widened(*x)) : x; }

/// The mean of `count` floats that add up to `total`.
inline Expr mean_of(const Expr& total, const Expr& count) {
  const DType type = counting_type(total.dtype());
  return cast(total.dtype(), cast(type, total) / cast(type, count));
}

}  // namespace tenloom
