#pragma once

// What a Function needs of a call, with no kernel built.

#include <string>
#include <vector>

#include <tenloom/edsl/function.hpp>
#include <tenloom/runtime/kernel.hpp>

namespace tenloom {

/// The dimensions that no input's shape fixes, and which a call that returns new outputs must therefore be given.
std::vector<std::string> free_dimensions(const Function& function);

/// The value of each dimension in a call. Throws what a Kernel would, if it refuses the call.
std::vector<DimensionValue> infer_dimensions(const Function& function, ArraySpan inputs,
                                             const std::vector<DimensionValue>& dimensions = {});

/// Inputs for a trial run, the same on every machine: floats from -1 to 1, and integers from 0 to 3, which are likely
/// to serve as indices. Each dimension must be given.
std::vector<Array> seeded_inputs(const Function& function, const std::vector<DimensionValue>& dimensions = {});

}  // namespace tenloom
