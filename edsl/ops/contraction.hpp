#pragma once

// What the operators that sum products share.

#include <optional>
#include <string>
#include <vector>

#include "edsl/ops/operator_call.hpp"

namespace tenloom {

/// The type in which to multiply and add the operands of `call`: their own, or `i32` for integers of 8 or 16 bits.
/// Refuses bools, and types that differ unless they are `i8` and `u8`.
DType product_type(const OperatorCall& call);

/// The sum of `a * b` over `axes`, with both cast to `type` first.
Expr sum_of_products(const Expr& a, const Expr& b, const std::vector<Axis>& axes, DType type);

/// The axes of one operand of `general_dot`. Each pairs with the one at the same position in the other operand's list.
struct DotAxes {
  std::vector<int> batch = {};
  std::vector<int> contracted = {};
};

/// The stage `name`, which sums the products of `a` and `b` over their contracted axes. Its axes are the batch (`b0`
/// and so on), the rest of `a` (`i`, or `i0` and so on) and the rest of `b` (`j`); it sums over `k`. Both operands are
/// cast to `type`, which by default is their `product_type`.
TenExpr general_dot(const std::string& name, const TenExpr& a, const DotAxes& of_a, const TenExpr& b,
                    const DotAxes& of_b, std::optional<DType> type = {});

/// `matmul` of the two operands of `call`, under its name.
TenExpr matrix_product(const OperatorCall& call);

}  // namespace tenloom
