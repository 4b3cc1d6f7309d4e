#pragma once

#include "codegen/builder.hpp"

namespace tenloom::loops {

/// The language's `div` or `mod` of integers, which floor and never trap, from the hardware's.
Value floor_division(Builder& builder, Op op, Value dividend, Value divisor);

}  // namespace tenloom::loops
