#pragma once

#include <cstddef>
#include <span>

#include <tenloom/runtime/array.hpp>

#include "runtime/signature.hpp"

namespace tenloom {

/// Throws unless each output can be written, and the outputs and the caller's `scratch` overlap nothing else; but an
/// output may be exactly the input that it overwrites. `arrays` are the inputs, outputs and constants, and must already
/// fit the signature. Allocates nothing.
void check_writes(const Signature& signature, std::span<const Array* const> arrays, std::span<const std::byte> scratch);

}  // namespace tenloom
