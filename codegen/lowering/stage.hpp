#pragma once

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// Emits the loops that compute `region` of a stage into its home, with the stages that are attached to them.
void lower_stage(Context& context, int id, const Box& region);

}  // namespace tenloom::loops
