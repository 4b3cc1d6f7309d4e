#pragma once

// What a generated file tells load_kernel. Stored libraries must open in every later release, so a change to these
// types, to abi.hpp or to the text of a signature starts a new format, and the loader goes on reading the old ones.

#include <cstdint>

#include "runtime/embedded/abi.hpp"

namespace tenloom::embedded {

/// `library_format` is the version of the types below.
constexpr std::int64_t library_format = 1;

/// `ExportedKernel` is one function, compiled for one target.
struct ExportedKernel {
  const char* target;
  bool (*runs_here)();  ///< Null if it runs on any CPU of this architecture.
  const char* signature;
  Entry entry;  ///< Takes the inputs and the outputs, and supplies its own constants.
};

/// `ExportedLibrary` is what `tenloom_library` points to.
struct ExportedLibrary {
  std::int64_t format;            ///< Comes first in every format.
  const ExportedKernel* kernels;  ///< The functions in order, each with its best target first.
  std::int64_t kernel_count;
  std::int64_t threads;       ///< For calls that do not say; 0 is every CPU.
  bool (*constants_match)();  ///< Null if there was no file of constants.
};

}  // namespace tenloom::embedded
