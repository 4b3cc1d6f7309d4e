#pragma once

// The LLVM back end. Both functions take programs on which every pass has run, and may be called from many threads at
// once.

#include <span>
#include <string>
#include <vector>

#include "codegen/loops.hpp"

namespace tenloom::loops {

/// Object files for `link`, compiled on all cores.
std::vector<std::string> compile_objects(const Program& program);

/// Verified LLVM IR for programs that have one target, which may be any. It exports the same functions as standalone
/// C++, and needs the C library and the symbols of runtime/linked.hpp. `threads` is for calls that do not say.
std::string print_llvm(std::span<const Program> programs, int threads);

}  // namespace tenloom::loops
