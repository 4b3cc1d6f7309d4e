#include "runtime/footprint.hpp"

#include <utility>

namespace tenloom {
namespace {

/// How many elements it is from the first to just past the last, along the axes that `includes` picks.
template <class Predicate>
std::uintptr_t reach(const Array& array, const Predicate& includes) {
  const std::span<const std::int64_t> shape = array.shape();
  const std::span<const std::int64_t> strides = array.strides();
  std::uintptr_t elements = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && includes(axis)) elements += (shape[axis] - 1) * strides[axis];
  }
  return elements;
}

/// Covers an array's addresses modulo `period` bytes. An axis whose steps are whole periods adds nothing to it.
Footprint footprint_modulo(const Array& array, std::uintptr_t period) {
  const std::uintptr_t element_bytes = size_of(array.dtype());
  const auto moves = [&](std::size_t axis) { return array.strides()[axis] * element_bytes % period != 0; };
  const std::uintptr_t begin = reinterpret_cast<std::uintptr_t>(array.data()) % period;
  return {begin, begin + reach(array, moves) * element_bytes};
}

/// Whether the two arrays keep to different parts of a period that one of the first's strides gives.
bool take_turns(const Array& first, const Array& second) {
  return std::ranges::any_of(first.strides(), [&](std::int64_t stride) {
    std::int64_t period = 0;
    if (stride <= 0 || __builtin_mul_overflow(stride, size_of(first.dtype()), &period)) return false;
    Footprint earlier = footprint_modulo(first, period);
    Footprint later = footprint_modulo(second, period);
    if (later.begin < earlier.begin) std::swap(earlier, later);
    return earlier.end <= later.begin && later.end <= earlier.begin + period;
  });
}

}  // namespace

Footprint footprint_of(std::span<const std::byte> bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(bytes.data());
  return {begin, begin + bytes.size()};
}

Footprint footprint_of(const Array& array) {
  const auto begin = reinterpret_cast<std::uintptr_t>(array.data());
  const std::uintptr_t elements = array.is_contiguous() ? array.size() : reach(array, [](std::size_t) { return true; });
  return {begin, begin + elements * size_of(array.dtype())};
}

bool lie_in_gaps(const Array& first, const Array& second) {
  return take_turns(first, second) || take_turns(second, first);
}

bool has_distinct_elements(const Array& array) {
  if (array.is_contiguous()) return true;
  const std::span<const std::int64_t> strides = array.strides();
  // Each step along an axis must clear all that the axes of no greater stride cover.
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const auto is_finer = [&](std::size_t other) { return other != axis && strides[other] <= strides[axis]; };
    if (array.shape()[axis] > 1 && std::cmp_less(strides[axis], reach(array, is_finer))) return false;
  }
  return true;
}

}  // namespace tenloom
