#pragma once

// Sums of products. The operands have one type, except that `i8` and `u8` may be mixed. Integers of 8 or 16 bits are
// widened, and give `i32`.

#include <optional>
#include <string_view>
#include <vector>

#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// The matrix product, as in NumPy: a vector counts as a row on the left and as a column on the right, and axes before
/// the last two are a batch, which is broadcast.
///
/// Its axes are `b0`, `b1` and so on for the batch, `i` unless `a` is a vector, and `j` unless `b` is; it sums over
/// `k`.
TenExpr matmul(const TenExpr& a, const TenExpr& b);

/// `x`, which is `[..., in]`, times the transpose of `weights`, which are `[out, in]`, plus `bias`, which is `[out]`
/// and of the result's type. Its axes are named as those of `matmul`.
TenExpr dense(const TenExpr& x, const TenExpr& weights, const std::optional<TenExpr>& bias = {});

/// NumPy's `einsum`, as in `einsum("...ij,...jk->...ik", {a, b})`. Operands are contracted in pairs, the cheapest
/// first. Each axis is named by its letter.
TenExpr einsum(std::string_view subscripts, const std::vector<TenExpr>& operands);

}  // namespace tenloom
