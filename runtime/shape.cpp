#include "runtime/shape.hpp"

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

}  // namespace tenloom
