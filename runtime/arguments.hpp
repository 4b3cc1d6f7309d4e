#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tenloom/runtime/array.hpp>
#include <tenloom/runtime/kernel.hpp>

#include "runtime/clues.hpp"
#include "runtime/signature.hpp"

namespace tenloom {

/// What a caller passed.
struct Arguments {
  std::span<const Array> inputs;
  std::optional<std::span<const Array>> outputs;  ///< Nothing, if they are yet to be allocated.
  std::span<const DimensionValue> dimensions;
};

/// Sets `dimensions` to the values of the signature's named dimensions, and throws unless the arguments' number, types,
/// shapes and strides and the signature's requirements all fit them. `clues` are the signature's. Allocates nothing.
void bind_arguments(const Signature& signature, std::span<const Clue> clues, const Arguments& arguments,
                    std::span<std::int64_t> dimensions);

/// The same for a single call that has only inputs, with nothing planned ahead.
std::vector<std::int64_t> infer_dimensions(const Signature& signature, std::span<const Array> inputs,
                                           std::span<const DimensionValue> given = {});

/// New arrays for the signature's outputs, with their elements unset.
std::vector<Array> allocate_outputs(const Signature& signature, std::span<const std::int64_t> dimensions);

/// Throws the Error "cannot call NAME: `reason`".
[[noreturn]] void refuse_call(const Signature& signature, const std::string& reason, const std::string& help = {});

/// " when n = 3, m = 4", to end a message; empty if the signature has no dimensions.
std::string when_dimensions(const Signature& signature, std::span<const std::int64_t> dimensions);

}  // namespace tenloom
