#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// How an element takes in a value that is scattered to it.
enum class Combine : std::uint8_t { add, multiply, min, max };

/// Of `scatter`.
struct ScatterOptions {
  std::optional<Combine> combine = {};  ///< With none, the value replaces the element.
  /// Whether to skip a value whose index is out of bounds. Otherwise it fails the call.
  bool drop = false;
};

/// `base`, with `values[p..., w...]` put at `[indices[0][p...], indices[1][p...], ..., w...]`. The indices are integers
/// of one shape, and stand for the first axes of `base`. The values go in one after another, in row-major order.
TenExpr scatter(const TenExpr& base, const std::vector<TenExpr>& indices, const TenExpr& values,
                const ScatterOptions& options = {});

/// `base`, with each of `values[p...]` added to `base[indices[p...]]`, as by NumPy's `add.at`.
TenExpr scatter_add(const TenExpr& base, const TenExpr& indices, const TenExpr& values);

}  // namespace tenloom
