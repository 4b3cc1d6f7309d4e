#include "runtime/shape.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <tenloom/runtime/array.hpp>
#include <tenloom/runtime/error.hpp>

#include "runtime/format.hpp"

namespace tenloom {

std::int64_t checked_bytes(DType type, std::span<const std::int64_t> shape) {
  if (shape.size() > max_rank) {
    throw Error(fmt::format("an array cannot have rank {}: the limit is {}", shape.size(), max_rank));
  }
  std::int64_t bytes = size_of(type);
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) throw Error(fmt::format("{} has the negative extent {}", describe(type, shape), extent));
    // A zero is left out of the product, since even an empty array's strides must not overflow.
    if (extent == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(bytes, extent, &bytes)) {
      throw Error(fmt::format("{} is too large: its size in bytes overflows 64 bits", describe(type, shape)));
    }
  }
  return empty ? 0 : bytes;
}

std::vector<std::int64_t> row_major_strides(DType type, std::span<const std::int64_t> shape) {
  checked_bytes(type, shape);
  std::vector<std::int64_t> strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

void check_strides(DType type, std::span<const std::int64_t> shape, std::span<const std::int64_t> strides) {
  if (strides.size() != shape.size()) {
    throw Error(
        fmt::format("cannot view {}: it takes {}", describe(type, shape, strides), count_of(shape.size(), "stride")));
  }
  if (std::ranges::count(shape, 0) > 0) return;
  // 128 bits hold the sum, since the product of the extents fits in 64.
  __int128 elements = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const __int128 reach = static_cast<__int128>(strides[axis]) * (shape[axis] - 1);
    elements += std::max(reach, -reach);
  }
  if (elements > INT64_MAX / size_of(type)) {
    throw Error(
        fmt::format("cannot view {}: the bytes that it spans overflow 64 bits", describe(type, shape, strides)));
  }
}

bool same_strides(std::span<const std::int64_t> shape, std::span<const std::int64_t> first,
                  std::span<const std::int64_t> second) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && first[axis] != second[axis]) return false;
  }
  return true;
}

}  // namespace tenloom
