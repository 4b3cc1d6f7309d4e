#pragma once

#include <tenloom/codegen/check.hpp>

#include "codegen/lowering/intent.hpp"

namespace tenloom::proofs {

/// A stage that only moves a constant runs during the build, and leaves no loops. This holds each element of its result
/// to the definition.
Answer compare_packed(const loops::Intent& intent);

}  // namespace tenloom::proofs
