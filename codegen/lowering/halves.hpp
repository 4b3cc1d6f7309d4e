#pragma once

// The loop IR holds a 16-bit float as the `u16` of its bits.

#include "codegen/builder.hpp"

namespace tenloom::loops {

inline DType held_as(DType type) { return is_half(type) ? u16 : type; }

/// The `f32` that `bits` of `type` stand for.
Value widen_half(Builder& builder, Value bits, DType type);

/// The bits of the value of `type` that is nearest to a number.
Value round_to_half(Builder& builder, Value number, DType type);

}  // namespace tenloom::loops
