#pragma once

#include "codegen/loops.hpp"

namespace llvm {
class Function;
}

namespace tenloom::loops {

/// Adds the C functions NAME and NAME_with to the module of `entry`, which is the embedded::Entry of `program`, along
/// with the program's constants. They hand their arguments to the runtime's `tenloom_call`. `threads` is for calls that
/// do not say.
void add_entry_points(const Program& program, llvm::Function& entry, int threads);

}  // namespace tenloom::loops
