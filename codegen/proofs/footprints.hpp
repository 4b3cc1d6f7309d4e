#pragma once

#include "codegen/loops.hpp"

namespace tenloom::proofs {

/// Plain loops that touch just what include/tenloom/runtime/tile_arguments.hpp says that a call does. Their values are
/// numbered apart from those of any procedure.
loops::Body footprint_of(const loops::RoutineCall& call);

}  // namespace tenloom::proofs
