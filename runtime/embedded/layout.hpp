#pragma once

// Whether the elements of strided arrays are apart. A `Layout` has a `start` address, `element_bytes`, a `rank()`, and
// for each axis an `extent(axis)` and a `stride(axis)` that is not negative.

#include <cstddef>
#include <cstdint>

namespace tenloom::embedded {

/// `reach_along` is how many elements it is from the first to just past the last, along the axes that `includes` picks.
template <class Layout, class Predicate>
inline std::uintptr_t reach_along(const Layout& array, const Predicate& includes) {
  std::uintptr_t elements = 1;
  for (std::size_t axis = 0; axis < array.rank(); ++axis) {
    if (array.extent(axis) > 1 && includes(axis))
      elements += static_cast<std::uintptr_t>(array.extent(axis) - 1) * array.stride(axis);
  }
  return elements;
}

/// `steps_clear` says whether each step along an axis clears all that the axes of no greater stride cover, so that
/// each element has an address of its own.
template <class Layout>
inline bool steps_clear(const Layout& array) {
  for (std::size_t axis = 0; axis < array.rank(); ++axis) {
    const std::int64_t step = array.stride(axis);
    const auto is_finer = [&](std::size_t other) { return other != axis && array.stride(other) <= step; };
    if (array.extent(axis) > 1 && static_cast<std::uintptr_t>(step) < reach_along(array, is_finer)) return false;
  }
  return true;
}

/// `apart_modulo` says whether two arrays keep to different parts of every `period` bytes.
template <class Layout>
inline bool apart_modulo(const Layout& first, const Layout& second, std::uintptr_t period) {
  // An axis whose steps are whole periods covers nothing new.
  const auto covered = [&](const Layout& array) {
    const std::uintptr_t bytes = array.element_bytes;
    return bytes * reach_along(array, [&](std::size_t axis) { return array.stride(axis) * bytes % period != 0; });
  };
  const std::uintptr_t distance = (second.start % period + period - first.start % period) % period;
  return covered(first) <= distance && covered(second) <= period - distance;
}

/// `take_turns` says whether two arrays are apart modulo one of their strides, as two disjoint crops of one array are.
template <class Layout>
inline bool take_turns(const Layout& first, const Layout& second) {
  const auto by_stride_of = [&](const Layout& array) {
    for (std::size_t axis = 0; axis < array.rank(); ++axis) {
      std::int64_t period = 0;
      if (__builtin_mul_overflow(array.stride(axis), array.element_bytes, &period) || period <= 0) continue;
      if (apart_modulo(first, second, period)) return true;
    }
    return false;
  };
  return by_stride_of(first) || by_stride_of(second);
}

}  // namespace tenloom::embedded
