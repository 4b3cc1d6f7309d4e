#pragma once

#include "codegen/loops.hpp"

namespace tenloom::loops {

/// Whether `expand_math` writes this `library` operation out. The others are calls to the C library.
bool is_polynomial(Op op, DType type);

/// The statement's operation, if it is such a one, and otherwise null.
const Apply* polynomial_in(const Statement& statement);

}  // namespace tenloom::loops
