#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <tenloom/runtime/dtype.hpp>

namespace tenloom {

/// The bytes that an array of this type and shape takes. Throws if there can be no such array: its rank is past
/// `max_rank`, an extent is negative, or the size or a stride overflows 64 bits.
std::int64_t checked_bytes(DType type, std::span<const std::int64_t> shape);

/// The strides of a contiguous array. Throws as `checked_bytes` does.
std::vector<std::int64_t> row_major_strides(DType type, std::span<const std::int64_t> shape);

/// Throws unless each axis has a stride, and the bytes from the lowest element to the highest fit in 64 bits.
void check_strides(DType type, std::span<const std::int64_t> shape, std::span<const std::int64_t> strides);

/// Whether two lists of strides agree on each axis of `shape` along which there is a step to take.
bool same_strides(std::span<const std::int64_t> shape, std::span<const std::int64_t> first,
                  std::span<const std::int64_t> second);

}  // namespace tenloom
