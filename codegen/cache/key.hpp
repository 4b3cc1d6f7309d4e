#pragma once

#include <span>
#include <vector>

#include <tenloom/codegen/jit.hpp>

#include "codegen/llvm/system.hpp"

namespace tenloom::loops {

/// Stands for all that decides a kernel's code: the program with its schedule and constants, the options, the target,
/// and the builds of the compilers.
struct CacheKey {
  Digest digest;
  std::vector<Array> constants;  ///< The program's own, which an entry need not hold again.
};

CacheKey make_key(const tenloom::Program& program, const Options& options);

/// One digest of the contents of contiguous arrays, worked out on all cores.
Digest digest_of(std::span<const Array> arrays);

std::string_view bytes_of(const Array& array);

}  // namespace tenloom::loops
