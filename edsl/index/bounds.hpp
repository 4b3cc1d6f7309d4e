#pragma once

#include <optional>
#include <span>

#include "edsl/index/facts.hpp"
#include "edsl/index/index.hpp"

namespace tenloom {

/// A variable with the range that it runs over.
struct Sweep {
  Var var;
  Range range;
};

/// A bound on `index` that is free of the swept variables, if one can be found. A sweep's range may mention the
/// variables of earlier sweeps. The bound means nothing where a range is empty.
std::optional<Index> upper_bound(const Index& index, std::span<const Sweep> sweeps, const Facts& facts);
std::optional<Index> lower_bound(const Index& index, std::span<const Sweep> sweeps, const Facts& facts);

/// The part of `range` in which `condition >= 0`, if `var` has a constant stride in the condition, other than 0.
std::optional<Range> solve(const Index& condition, const Var& var, const Range& range);

}  // namespace tenloom
