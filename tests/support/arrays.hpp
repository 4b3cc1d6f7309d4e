#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tenloom/runtime/array.hpp>
#include <tenloom/runtime/error.hpp>

namespace tenloom::testing {

/// Whole numbers from `-largest` to `largest`, or from 0 if the type has no sign. Sums of their products are exact, so
/// every order of summation gives the same bits.
Array whole_numbers(DType type, std::vector<std::int64_t> shape, std::uint64_t seed, int largest = 4);

/// Floats from -1 to 1 that use all their digits, or integers and bools from the whole of their type.
Array random_values(DType type, std::vector<std::int64_t> shape, std::uint64_t seed);

/// Where and how `got` first differs from `expected`; empty if it does not. With no tolerance the bits must be the
/// same, though any NaN matches any other. Otherwise finite floats may differ by `tolerance` times the largest finite
/// magnitude in `expected`.
std::string first_difference(const Array& got, const Array& expected, double tolerance = 0);

/// The text of the Error that `callable` throws; empty if it throws none.
template <class Callable>
std::string error_of(const Callable& callable) {
  try {
    callable();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace tenloom::testing
