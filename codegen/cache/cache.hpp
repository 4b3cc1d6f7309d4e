#pragma once

#include <functional>

#include "codegen/compile.hpp"

namespace tenloom::loops {

/// The kernel for a program from this process's memory, or else from the user's folder, or else from `build`.
Compiled find_or_build(const tenloom::Program& program, const Options& options, const std::function<Binary()>& build);

}  // namespace tenloom::loops
