#pragma once

#include <map>
#include <optional>
#include <vector>

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// The stages that are computed once `depth` loops of a stage's nest are open, producers first.
std::vector<int> attached_at(const Context& context, int owner, const Nest& nest, int depth);

/// A box that holds all that one iteration at that depth reads of a tensor from outside it, if that reads any.
std::optional<Box> infer_footprint(Context& context, int owner, const Nest& nest, int depth, const TenExpr& tensor);

/// For each stage that is computed at that depth or further in, a box that holds all that one iteration reads of it.
std::map<int, Box> infer_regions(Context& context, int owner, const Nest& nest, int depth);

}  // namespace tenloom::loops
