#pragma once

// Reductions of whole tensors. They follow those of expr.hpp in their types, and in what they give for NaN and for no
// elements. Each reduces over `k`, or for several axes over `k0`, `k1` and so on.

#include <cstdint>
#include <optional>

#include <tenloom/edsl/operators/options.hpp>
#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// Of `min`, `max`, `argmin`, `argmax` and `mean`.
struct ReduceOptions {
  AxisList axis = {};     ///< By default, all.
  bool keepdims = false;  ///< Whether the reduced axes stay, with extent 1.
};

/// Of `sum` and `prod`.
struct SumOptions {
  AxisList axis = {};
  bool keepdims = false;
  std::optional<DType> dtype = {};  ///< In which to accumulate.
};

/// The sum, the product, the least and the greatest of the elements along some axes.
TenExpr sum(const TenExpr& x, const SumOptions& options = {});
TenExpr prod(const TenExpr& x, const SumOptions& options = {});
TenExpr min(const TenExpr& x, const ReduceOptions& options = {});
TenExpr max(const TenExpr& x, const ReduceOptions& options = {});
/// Over several axes, these give a row-major offset.
TenExpr argmin(const TenExpr& x, const ReduceOptions& options = {});
TenExpr argmax(const TenExpr& x, const ReduceOptions& options = {});
/// Of floats.
TenExpr mean(const TenExpr& x, const ReduceOptions& options = {});

/// Of `var`.
struct VarOptions {
  AxisList axis = {};
  bool keepdims = false;
  std::int64_t ddof = 0;  ///< The divisor is the number of elements less this.
};

/// The variance of floats, as the mean square of their distances from the stage `var_mean`.
TenExpr var(const TenExpr& x, const VarOptions& options = {});

/// Of `cumsum`.
struct CumsumOptions {
  std::optional<int> axis = {};  ///< With none, the result is a vector that runs over all the elements.
  bool reverse = false;          ///< Whether each sum runs to the end, rather than from the start.
  std::optional<DType> dtype = {};
};

/// Running sums, each of which includes its own element.
TenExpr cumsum(const TenExpr& x, const CumsumOptions& options = {});

}  // namespace tenloom
