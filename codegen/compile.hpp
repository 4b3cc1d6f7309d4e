#pragma once

#include <tenloom/codegen/jit.hpp>

#include "codegen/loops.hpp"
#include "codegen/stopwatch.hpp"
#include "runtime/compiled.hpp"

namespace tenloom::loops {

/// Schedules, lowers and runs every pass, which leaves a program for either emitter.
Program compile(const tenloom::Program& source, const Target& target, bool is_strict, Stopwatch& watch);
/// The same, untimed, and with the definition for a comment.
Program compile(const tenloom::Program& source, const Target& target, bool is_strict);

/// The target of `options`. Throws unless a kernel can be run with them here.
const Target& runnable_target(const Options& options);

/// A kernel that is not yet loaded.
struct Binary {
  Signature signature;
  std::vector<Array> constants;
  std::vector<std::string> files;  ///< LLVM's object files, or the C++ compiler's one shared library.
};

Binary make_binary(Program program, Backend backend);
Compiled load(const Binary& binary, const Options& options);

}  // namespace tenloom::loops
