#pragma once

#include <string>

#include "codegen/llvm/link.hpp"
#include "codegen/loops.hpp"

namespace llvm {
class Module;
}

namespace tenloom::loops {

/// Adds a function to `module` for each procedure. Only the last is external, and its symbol is `entry`.
Imports emit_module(const Program& program, const std::string& entry, llvm::Module& module);

}  // namespace tenloom::loops
