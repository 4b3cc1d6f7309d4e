#pragma once

#include <functional>
#include <map>
#include <vector>

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// The stages that are computed once `depth` loops of a stage's nest are open, producers first.
std::vector<int> attached_at(const Context& context, int owner, const Nest& nest, int depth);

/// For each stage that is computed at that depth or further in, a box that holds all that one iteration reads of it.
std::map<int, Box> infer_regions(Context& context, int owner, const Nest& nest, int depth);

}  // namespace tenloom::loops
