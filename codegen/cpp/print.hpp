#pragma once

// The C++ back end. Each file is C++17, and needs only the compiler's and the system's headers. Programs must be final.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/loops.hpp"

namespace tenloom::loops {

inline constexpr std::string_view cpp_entry_symbol = "tenloom_entry";

/// A file that exports an embedded::Entry named `cpp_entry_symbol`. Its caller checks the arguments, and supplies the
/// constants, the scratch memory and the threads.
std::string print_in_process(const Program& program);

/// Where the large constants of a standalone file go.
enum class LargeConstants : std::uint8_t { inside, beside };

/// What the name of a source gains to become that of its constants.
inline constexpr std::string_view constants_suffix = ".bin";

struct Standalone {
  std::string source;
  std::string constants;  ///< The bytes of the file beside it. Empty if it needs none.
};

/// A file that exports C functions which do all of that themselves. `targets` has the same functions for each target,
/// the best first. `threads` is for calls that do not say; 0 is every CPU.
Standalone print_standalone(std::span<const std::vector<Program>> targets, LargeConstants place, int threads);

/// The C header that declares those functions.
std::string print_header(std::span<const Signature> signatures);

}  // namespace tenloom::loops
