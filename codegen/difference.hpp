#pragma once

// Whether two ways to compute a tensor agree, but for the rounding that another order of summation explains.

#include <string>
#include <unordered_map>

#include <tenloom/runtime/array.hpp>

#include "edsl/graph.hpp"

namespace tenloom {

/// For each node, the least precise float type in which it, or any that it is made from, does arithmetic.
std::unordered_map<const TensorNode*, DType> find_precisions(const Graph& graph);

/// "at [2, 0]: got 3, but the reference gives 4"; empty if the arrays agree. `coarsest` is their node's precision.
std::string describe_difference(const Array& got, const Array& expected, DType coarsest);

}  // namespace tenloom
