#include "runtime/footprint.hpp"

#include "runtime/embedded/layout.hpp"

namespace tenloom {
namespace {

/// An Array as runtime/embedded/layout.hpp takes it, fetched once since a tiny call has little time.
struct Layout {
  explicit Layout(const Array& array)
      : start(reinterpret_cast<std::uintptr_t>(array.data())),
        element_bytes(size_of(array.dtype())),
        shape(array.shape()),
        strides(array.strides()) {}

  std::size_t rank() const { return shape.size(); }
  std::int64_t extent(std::size_t axis) const { return shape[axis]; }
  std::int64_t stride(std::size_t axis) const { return strides[axis]; }

  std::uintptr_t bytes() const {
    return element_bytes * embedded::reach_along(*this, [](std::size_t) { return true; });
  }

  std::uintptr_t start;
  std::int64_t element_bytes;
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;
};

}  // namespace

Footprint footprint_of(std::span<const std::byte> bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(bytes.data());
  return {begin, begin + bytes.size()};
}

Footprint footprint_of(const Array& array) {
  const auto begin = reinterpret_cast<std::uintptr_t>(array.data());
  return {begin, begin + (array.is_contiguous() ? array.bytes() : Layout(array).bytes())};
}

bool lie_in_gaps(const Array& first, const Array& second) {
  return embedded::take_turns(Layout(first), Layout(second));
}

bool has_distinct_elements(const Array& array) { return array.is_contiguous() || embedded::steps_clear(Layout(array)); }

}  // namespace tenloom
