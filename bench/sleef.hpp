#pragma once

#include <string>
#include <vector>

#include "bench/row.hpp"
#include "edsl/op.hpp"

namespace tenloom::bench {

/// The library's name and version.
std::string describe_sleef();

/// `op` of each element of `f32` inputs whose size is a multiple of 16, on one thread, by SLEEF's 3.5 ulp function for
/// this CPU, or by its only one. A sigmoid is 1 / (1 + exp(-x)).
Contestant sleef_function(Op op, const std::vector<Array>& inputs);

}  // namespace tenloom::bench
