#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <tenloom/runtime/array.hpp>

namespace tenloom {

/// The addresses from the lowest byte of some memory to just past its highest, gaps included.
struct Footprint {
  std::uintptr_t begin;
  std::uintptr_t end;

  /// How many bytes lie in both.
  std::size_t overlap(const Footprint& other) const {
    const std::uintptr_t start = std::max(begin, other.begin);
    return std::max(start, std::min(end, other.end)) - start;
  }
};

Footprint footprint_of(std::span<const std::byte> bytes);

// What follows takes only arrays that never step backwards.

Footprint footprint_of(const Array& array);

/// Whether two arrays whose footprints overlap surely lie in each other's gaps. This is so of any two disjoint crops of
/// a contiguous array.
bool lie_in_gaps(const Array& first, const Array& second);

/// Whether each element surely has an address of its own. This is so of any crop of a contiguous array.
bool has_distinct_elements(const Array& array);

}  // namespace tenloom
