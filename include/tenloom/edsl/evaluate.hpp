#pragma once

#include <vector>

#include <tenloom/edsl/function.hpp>
#include <tenloom/runtime/array.hpp>
#include <tenloom/runtime/kernel.hpp>

namespace tenloom {

/// The reference evaluator: runs `function` straight from its definitions, on one thread, and returns its outputs. It
/// takes and refuses the calls that a Kernel does; `dimensions` gives values to those that no input fixes.
///
/// Reductions take their points in row-major order. Every `f32` operation is rounded by itself, with two exceptions
/// that make the result a standard to measure against: math functions are computed in `f64`, and a `sum` accumulates in
/// `f64`, as does the multiplication if its value is a product. Each then rounds once.
std::vector<Array> evaluate(const Function& function, ArraySpan inputs,
                            const std::vector<DimensionValue>& dimensions = {});

}  // namespace tenloom
