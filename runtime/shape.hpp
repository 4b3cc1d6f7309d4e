#pragma once

#include <cstdint>
#include <span>

#include <tenloom/runtime/dtype.hpp>

namespace tenloom {

/// The bytes that an array of this type and shape takes. Throws if there can be no such array: its rank is past
/// `max_rank`, an extent is negative, or the size or a stride overflows 64 bits.
std::int64_t checked_bytes(DType type, std::span<const std::int64_t> shape);

}  // namespace tenloom
