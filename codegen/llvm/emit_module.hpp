#pragma once

#include <span>
#include <string>

#include "codegen/loops.hpp"

namespace llvm {
class Module;
}

namespace tenloom::loops {

/// Adds a function to `module` for each procedure. Only the last is external, and its symbol is `entry`.
void emit_module(const Program& program, const std::string& entry, llvm::Module& module);

/// Adds some of the procedures, under symbols by which `link` joins them to the rest.
void emit_part(const Program& program, std::span<const int> procedures, llvm::Module& module);

}  // namespace tenloom::loops
