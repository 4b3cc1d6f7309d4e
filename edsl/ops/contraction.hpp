#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// The two tensors of an operator that sums their products, with the operator's name.
struct Contraction {
  std::string_view name;
  TenExpr a;
  TenExpr b;

  /// Throws the Error "NAME of A and B: `reason`".
  [[noreturn]] void refuse(const std::string& reason, const std::string& help = {}) const;

  /// Throws unless the tensors hold numbers of one type.
  void check_types() const;

  /// The sum of `a(in_a) * b(in_b)` over `axes`. Integers of 8 or 16 bits are widened to `i32` first.
  Expr element(const std::vector<Expr>& in_a, const std::vector<Expr>& in_b, const std::vector<Axis>& axes) const;
};

}  // namespace tenloom
