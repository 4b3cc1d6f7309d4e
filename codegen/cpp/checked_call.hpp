#pragma once

// The function behind a standalone entry point. It does what a Kernel does for code in the process: it checks the
// arguments, picks a target, and supplies the constants, the scratch memory and the threads.

#include <span>
#include <string>

#include "codegen/cpp/constants.hpp"
#include "codegen/cpp/interface.hpp"
#include "codegen/cpp/procedures.hpp"

namespace tenloom::loops::cpp {

/// A function, as compiled for one target.
struct Variant {
  const Program* program;
  std::string entry;  ///< One of Functions::entries.
};

/// What the functions of a file have in common.
struct Shared {
  std::span<const Functions> targets;
  const Constants* constants;
  int threads;  ///< For calls that do not say; 0 is every CPU.
};

/// The qualified name of the function that says whether this CPU has the features of `target`, if it needs any.
std::string cpu_test(const Target& target);

/// Defines `function`, with the parameters of the interface's twin. It runs the first of `variants` that the CPU can.
std::string print_checked_call(const std::string& function, const Interface& interface,
                               std::span<const Variant> variants, const Shared& shared);

}  // namespace tenloom::loops::cpp
