#pragma once

#include <tenloom/schedules/module.hpp>

#include "codegen/loops.hpp"

namespace tenloom::loops {

/// Schedules, lowers and runs every pass, which leaves a program for either emitter.
Program compile(const tenloom::Program& source, const Target& target);

}  // namespace tenloom::loops
