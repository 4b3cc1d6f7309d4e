#pragma once

// Winograd's F(m, 3) along one axis, for m of 2 or 4: m results of a 3-tap filter take m + 2 products.
//
// The filter and the data are polynomials, evaluated at 0, at one or two pairs of opposite points, and at infinity.
// The usual points for F(4, 3) are ±1 and ±2; these two are nearer to each other's reciprocals, which halves the error.

#include <array>
#include <vector>

#include <tenloom/edsl/arithmetic.hpp>

namespace tenloom::winograd {

inline constexpr double p = 0.75;
inline constexpr double q = 1.5;

/// The m + 2 values that stand for m + 2 neighbouring elements.
inline std::vector<Expr> transform_data(const std::vector<Expr>& d) {
  if (d.size() == 4) return {d[0] - d[2], d[2] + d[1], d[2] - d[1], d[3] - d[1]};
  const auto end = [&](int i) { return d[i + 4] - (p * p + q * q) * d[i + 2] + (p * p * q * q) * d[i]; };
  const std::array even = {d[4] - (q * q) * d[2], d[4] - (p * p) * d[2]};
  const std::array odd = {d[3] - (q * q) * d[1], d[3] - (p * p) * d[1]};
  return {end(0), even[0] + p * odd[0], even[0] - p * odd[0], even[1] + q * odd[1], even[1] - q * odd[1], end(1)};
}

/// What each tap adds to each of the m + 2 values that stand for a filter.
inline std::vector<std::array<double, 3>> filter_matrix(int m) {
  if (m == 2) return {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
  const auto at = [](double point, double other) {
    const double scale = 1 / (2 * point * point * (point * point - other * other));
    return std::array{scale, scale * point, scale * point * point};
  };
  return {{1 / (p * p * q * q), 0, 0}, at(p, q), at(-p, q), at(q, p), at(-q, p), {0, 0, 1}};
}

/// The m results that m + 2 products stand for.
inline std::vector<Expr> transform_products(const std::vector<Expr>& v) {
  if (v.size() == 4) return {v[0] + v[1] + v[2], v[1] - v[2] + v[3]};
  const std::array even = {v[1] + v[2], v[3] + v[4]};
  const std::array odd = {v[1] - v[2], v[3] - v[4]};
  return {v[0] + even[0] + even[1], p * odd[0] + q * odd[1], (p * p) * even[0] + (q * q) * even[1],
          v[5] + (p * p * p) * odd[0] + (q * q * q) * odd[1]};
}

}  // namespace tenloom::winograd
