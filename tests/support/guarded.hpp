#pragma once

#include <cstdint>
#include <vector>

#include <tenloom/runtime/array.hpp>

namespace tenloom::testing {

/// Which end of an array touches a page that faults on any access.
enum class Edge : std::uint8_t { start, end };

/// A copy of `array` in read-only pages.
Array guarded_input(const Array& array, Edge edge);

/// A writable array filled with 0xFF bytes, which as floats are NaN.
Array guarded_output(DType type, std::vector<std::int64_t> shape, Edge edge);

}  // namespace tenloom::testing
