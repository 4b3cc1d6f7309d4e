#pragma once

// The LLVM back end. Both functions take a program on which every pass has run, and may be called from many threads at
// once.

#include <string>

#include "codegen/loops.hpp"
#include "runtime/compiled.hpp"

namespace tenloom::loops {

/// Compiles `program` into this process. Throws if this CPU does not run its target.
Code jit_llvm(const Program& program);

/// The verified LLVM IR that the code generator is given, for any target. Its one external function,
/// `tenloom_entry_NAME`, is an embedded::Entry. Besides the C library it may need `tenloom_record_fault`, and routines
/// with names such as `tenloom_tile_f32_avx2`.
std::string print_llvm(const Program& program);

}  // namespace tenloom::loops
