#pragma once

#include <cstdint>

namespace tenloom {

enum class LoopKind : std::uint8_t { serial, parallel, unrolled, vector };

/// The longest loops that can be vectorised and unrolled.
inline constexpr std::int64_t widest_vector = 1024;
inline constexpr std::int64_t longest_unroll = 1024;

}  // namespace tenloom
