#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tenloom/runtime/dtype.hpp>

namespace tenloom {

/// What the Python dictionary at the start of a `.npy` file says.
struct NpyHeader {
  DType type = f32;
  bool swapped = false;  ///< Whether the byte order is not this machine's.
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

/// Throws an Error that says what is wrong but not in which file. The shape is not checked.
NpyHeader parse_npy_header(std::string_view text);

/// The dictionary for a row-major array in this machine's byte order, with no padding.
std::string print_npy_header(DType type, std::span<const std::int64_t> shape);

}  // namespace tenloom
