#pragma once

#include <tenloom/codegen/jit.hpp>

#include "codegen/loops.hpp"

namespace tenloom::loops {

/// Schedules, lowers and runs every pass, which leaves a program for either emitter.
Program compile(const tenloom::Program& source, const Target& target, bool is_strict);

/// The target of `options`. Throws unless a kernel can be run with them here.
const Target& runnable_target(const Options& options);

Kernel make_kernel(Program lowered, const Options& options);

}  // namespace tenloom::loops
