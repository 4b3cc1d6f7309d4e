#pragma once

#include "codegen/rewriter.hpp"

namespace tenloom::loops {

/// Some iterations of a vector loop that share a register.
struct VectorStep {
  Index first;  ///< The iteration in lane 0.
  Index count;  ///< How many iterations are left from there: at least 1. Lanes past them are off.
  int lanes;
};

/// Emits the body of a vector loop, whose accesses are flat, once for all lanes of a step.
void emit_vector_body(Rewriter& rewriter, const For& loop, const VectorStep& step, const Target& target);

}  // namespace tenloom::loops
