#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <tenloom/runtime/dtype.hpp>

#include "runtime/target.hpp"

namespace tenloom {

/// The kernels that generated code calls. Each takes the address of one struct whose fields are all eight bytes wide,
/// and exists for `f32`, `f64` and `i32` on every target. Only a profile reads the clock, and only under the JIT.
enum class Routine : std::uint8_t { tile, pack_patches, read_clock };

struct RoutineInfo {
  std::string_view name;                     ///< Of the function template.
  std::string_view argument;                 ///< Of its struct template.
  std::span<const std::string_view> fields;  ///< Of that struct, in order.
};

const RoutineInfo& info(Routine routine);

/// The library's own copy of a routine. `target` must be one of this machine's architecture.
void* address_of(Routine routine, DType element, const Target& target);

}  // namespace tenloom
