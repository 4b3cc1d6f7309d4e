#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// How many elements to add to an axis: at its ends, where a negative number crops, and between each two of its own.
struct Padding {
  DimExpr before = 0;
  DimExpr after = 0;
  std::int64_t interior = 0;

  bool operator==(const Padding&) const = default;
};

/// The stage `name`: `x` with `value` added along each of its axes.
TenExpr general_pad(const std::string& name, const TenExpr& x, const std::vector<Padding>& padding, const Expr& value);

/// The stage `pad` that a window slides over, or `x` itself if there is nothing to add.
TenExpr padded_if_needed(const TenExpr& x, const std::vector<Padding>& padding, const Expr& value);

}  // namespace tenloom
