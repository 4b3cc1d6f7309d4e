#pragma once

#include <span>

#include "edsl/nodes.hpp"

namespace tenloom {

/// `bodies` with their arithmetic on 16-bit floats done in `f32`, and rounded once at the end. Such a float is then
/// only ever read, converted or stored.
std::vector<Expr> with_halves_widened(std::span<const Expr> bodies);

}  // namespace tenloom
