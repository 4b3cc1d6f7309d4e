#pragma once

#include "codegen/loops.hpp"

namespace tenloom::loops {

/// Where math functions feed one another, puts those that are independent side by side: first the first function of
/// every vector, then the second. One chain after another is too long for a CPU to overlap them.
void interleave_chains(Body& body);

/// The same for the operations of the polynomials. A CPU looks too few instructions ahead to overlap whole ones.
void interleave_operations(Body& body);

}  // namespace tenloom::loops
