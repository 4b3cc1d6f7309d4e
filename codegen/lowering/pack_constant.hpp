#pragma once

#include <optional>

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// If a stage only moves the elements of a constant, does that now, and returns the home that holds the result.
std::optional<Home> pack_constant(Context& context, int id);

}  // namespace tenloom::loops
