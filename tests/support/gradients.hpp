#pragma once

#include <string>
#include <tenloom/tenloom.hpp>
#include <vector>

namespace tenloom::testing {

/// A function of the same inputs that gives the gradient, by each that is of a float type, of a fixed weighted sum of
/// the float outputs of `function`.
Function gradient_function(const Function& function);

/// How the compiled gradients of an `f64` function differ from central differences of the reference's values, along a
/// random direction for each input; empty if they agree.
std::string gradient_fault(const Function& function, const std::vector<Array>& inputs,
                           const std::vector<DimensionValue>& dimensions = {});

/// Inputs of the right types and shapes, with floats from -1 to 1, and integers from 0 to 2.
std::vector<Array> inputs_for(const Function& function, const std::vector<DimensionValue>& dimensions,
                              std::uint64_t seed);

}  // namespace tenloom::testing
