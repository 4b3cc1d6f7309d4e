#pragma once

#include <cstdint>
#include <vector>

#include <tenloom/runtime/array.hpp>

namespace tenloom::bench {

/// Normally distributed `f32` or `f64` values, the same for the same seed.
Array random_array(DType type, const std::vector<std::int64_t>& shape, unsigned seed, double deviation = 1);

/// Uniformly distributed `u8` or `u16` values below `limit`, the same for the same seed.
Array random_integers(DType type, const std::vector<std::int64_t>& shape, unsigned seed, int limit);

/// The largest difference between two arrays of one shape and one of the types above, over the largest magnitude in
/// `expected`. It is infinite if either holds a NaN.
double relative_error(const Array& actual, const Array& expected);

}  // namespace tenloom::bench
