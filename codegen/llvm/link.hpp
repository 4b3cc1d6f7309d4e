#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runtime/compiled.hpp"
#include "runtime/routines.hpp"

namespace tenloom::loops {

// ORC keeps every symbol name that it has seen, so all kernels use the same ones.
inline constexpr std::string_view own_prefix = "tenloom.";
inline constexpr std::string_view entry_symbol = "tenloom.entry";
inline constexpr std::string_view record_fault_symbol = "tenloom_record_fault";

std::string symbol_of(Routine routine, DType element, const Target& target);

/// Loads the object files of one kernel into this process. A symbol that is neither the kernel's own nor the runtime's
/// is the C library's.
Code link(std::span<const std::string> objects, const Target& target);

}  // namespace tenloom::loops
