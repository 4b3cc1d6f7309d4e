#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "codegen/loops.hpp"

namespace tenloom::loops {

/// What a generated file exports.
enum class CppEntry : std::uint8_t {
  /// An embedded::Entry named `cpp_entry_symbol`. Its caller checks the arguments, and supplies the constants, the
  /// scratch memory and the threads.
  in_process,
  /// A C function named after the program, which does all of that itself.
  standalone,
};

inline constexpr std::string_view cpp_entry_symbol = "tenloom_entry";

/// One C++17 file that needs only the compiler's and the system's headers. `program` must be final.
std::string print_cpp(const Program& program, CppEntry entry_kind);

}  // namespace tenloom::loops
