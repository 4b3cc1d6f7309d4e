#pragma once

#include <cstddef>

namespace tenloom {

/// The hash of a sequence whose earlier items hash to `seed` and whose last hashes to `item`.
constexpr std::size_t mix(std::size_t seed, std::size_t item) {
  const std::size_t spread = (seed ^ item) * 0x9e3779b97f4a7c15U;
  return (spread ^ (spread >> 29)) + 1;
}

}  // namespace tenloom
