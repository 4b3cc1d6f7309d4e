#pragma once

// How a standalone entry point checks the memory of its arrays.

#include <cstddef>
#include <cstdint>

#include "runtime/embedded/layout.hpp"
#include "runtime/embedded/request.hpp"
#include "runtime/embedded/sizes.hpp"

namespace tenloom::embedded {

/// `Region` is the memory of an argument. It refers to the lists that it was made from.
struct Region {
  std::size_t rank() const { return extents.size(); }
  std::int64_t extent(std::size_t axis) const { return extents[axis].value; }
  std::int64_t stride(std::size_t axis) const {
    if (axis < strides.size()) return strides[axis];
    return axis + 1 < rank() ? extent(axis + 1) * stride(axis + 1) : 1;
  }

  bool is_same_as(const Region& other) const {
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      if (extent(axis) > 1 && stride(axis) != other.stride(axis)) return false;
    }
    return start == other.start;
  }

  bool overlaps(const Region& other) const {
    if (other.start < start) return other.overlaps(*this);
    if (empty || other.empty || other.start - start >= static_cast<std::uintptr_t>(bytes.value)) return false;
    const auto interleave = in_gaps != nullptr ? in_gaps : other.in_gaps;
    return interleave == nullptr || !interleave(*this, other);
  }

  const char* name;
  std::uintptr_t start;
  std::int64_t element_bytes;
  ListView<CheckedSize> extents;
  ListView<std::int64_t> strides;  ///< Of each axis but the last; or none, if it is row-major.
  CheckedSize bytes;               ///< From the first element to the last. Not valid if an extent is negative.
  bool empty;
  bool rows_overlap;
  bool (*in_gaps)(const Region&, const Region&);  ///< Null if it has no gaps for another array to lie in.
  std::size_t may_be;                             ///< The position of an input that may be this very array, if any.
};

/// `dense_region` is that of a row-major array.
inline Region dense_region(const char* name, const void* data, std::int64_t element_bytes,
                           ListView<CheckedSize> extents) {
  CheckedSize bytes = element_bytes;
  bool empty = false;
  for (const CheckedSize extent : extents) {
    // A zero is left out of the product, since even an empty array's strides must not overflow.
    bytes = bytes * CheckedSize(extent.value == 0 ? 1 : extent.value, extent.is_natural());
    empty = empty || extent.value == 0;
  }
  const auto start = reinterpret_cast<std::uintptr_t>(data);
  return {name, start, element_bytes, extents, {}, bytes, empty, false, nullptr, SIZE_MAX};
}

/// `strided_region` is that of an array with a stride for each axis but the last.
inline Region strided_region(const char* name, const void* data, std::int64_t element_bytes,
                             ListView<CheckedSize> extents, ListView<std::int64_t> strides) {
  Region region = dense_region(name, data, element_bytes, extents);
  if (region.empty || !region.bytes.valid) return region;
  region.strides = strides;
  CheckedSize elements = 1;
  for (std::size_t axis = 0; axis < region.rank(); ++axis)
    elements = elements + CheckedSize(region.stride(axis)) * (region.extent(axis) - 1);
  region.bytes = elements * element_bytes;
  region.rows_overlap = !steps_clear(region);
  region.in_gaps = take_turns<Region>;
  return region;
}

/// `overwriting_region` lets an output be the very array that is argument number `input`.
inline Region overwriting_region(Region output, std::size_t input) {
  output.may_be = input;
  return output;
}

/// `check_regions` fails the request unless all `arrays` exist, and those from `first_output` on overlap nothing.
inline void check_regions(Request& request, std::size_t first_output, ListView<Region> arrays) {
  for (const Region& array : arrays) {
    if (!array.bytes.valid)
      request.fail(TENLOOM_BAD_SIZE, "an extent of %s is negative, or its size overflows 64 bits", array.name);
    if (array.start == 0 && !array.empty) request.fail(TENLOOM_NULL_POINTER, "%s is a null pointer", array.name);
  }
  if (request.status != TENLOOM_SUCCESS) return;
  for (std::size_t position = first_output; position < arrays.size(); ++position) {
    const Region& output = arrays[position];
    if (output.rows_overlap) request.fail(TENLOOM_OVERLAP, "the rows of output %s overlap", output.name);
    for (std::size_t other = 0; other < position; ++other) {
      const bool in_place = other == output.may_be && output.is_same_as(arrays[other]);
      if (!in_place && output.overlaps(arrays[other]))
        request.fail(TENLOOM_OVERLAP, "output %s overlaps %s", output.name, arrays[other].name);
    }
  }
}

}  // namespace tenloom::embedded
