#include "runtime/footprint.hpp"

#include <utility>

namespace tenloom {
namespace {

/// What the tests below need of an array, fetched once since a tiny call has little time.
struct Layout {
  explicit Layout(const Array& array)
      : address(reinterpret_cast<std::uintptr_t>(array.data())),
        element_bytes(size_of(array.dtype())),
        shape(array.shape()),
        strides(array.strides()) {}

  /// The bytes of one step along an axis.
  std::uintptr_t step(std::size_t axis) const { return strides[axis] * element_bytes; }

  /// How many bytes it is from the first element to just past the last, along the axes that `includes` picks.
  template <class Predicate>
  std::uintptr_t reach(const Predicate& includes) const {
    std::uintptr_t bytes = element_bytes;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] > 1 && includes(axis)) bytes += (shape[axis] - 1) * step(axis);
    }
    return bytes;
  }

  /// Covers the addresses modulo `period`. An axis whose steps are whole periods adds nothing to it.
  Footprint modulo(std::uintptr_t period) const {
    const std::uintptr_t begin = address % period;
    return {begin, begin + reach([&](std::size_t axis) { return step(axis) % period != 0; })};
  }

  std::uintptr_t address;
  std::uintptr_t element_bytes;
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;
};

/// Whether the two keep to different parts of a period that is one of the first's steps. Any period would be sound.
bool take_turns(const Layout& first, const Layout& second) {
  for (std::size_t axis = 0; axis < first.shape.size(); ++axis) {
    const std::uintptr_t period = first.step(axis);
    if (period == 0) continue;
    Footprint earlier = first.modulo(period);
    Footprint later = second.modulo(period);
    if (later.begin < earlier.begin) std::swap(earlier, later);
    if (earlier.end <= later.begin && later.end - earlier.begin <= period) return true;
  }
  return false;
}

}  // namespace

Footprint footprint_of(std::span<const std::byte> bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(bytes.data());
  return {begin, begin + bytes.size()};
}

Footprint footprint_of(const Array& array) {
  const auto begin = reinterpret_cast<std::uintptr_t>(array.data());
  return {begin,
          begin + (array.is_contiguous() ? array.bytes() : Layout(array).reach([](std::size_t) { return true; }))};
}

bool lie_in_gaps(const Array& first, const Array& second) {
  const Layout one(first);
  const Layout other(second);
  return take_turns(one, other) || take_turns(other, one);
}

bool has_distinct_elements(const Array& array) {
  if (array.is_contiguous()) return true;
  const Layout layout(array);
  // Each step along an axis must clear all that the axes of no greater step cover.
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const auto is_finer = [&](std::size_t other) { return other != axis && layout.step(other) <= layout.step(axis); };
    if (layout.shape[axis] > 1 && layout.step(axis) < layout.reach(is_finer)) return false;
  }
  return true;
}

}  // namespace tenloom
