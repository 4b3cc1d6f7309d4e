#pragma once

// The headers of runtime/embedded/, as text to paste into generated C++.
//
// A header is cut into parts. One starts at a line that begins with "/// `name`", and runs to the next such line or to
// the end of its namespace. It is pasted only if `name` is used. A part hides earlier ones of the same name, unless it
// calls that name itself: that is how an instruction set replaces a portable operation, or falls back on it. So
// no part of simd.hpp may call an operation that an instruction set replaces.

#include <set>
#include <string>
#include <string_view>

#include "codegen/cpp/text.hpp"
#include "runtime/target.hpp"

namespace tenloom::loops::cpp {

/// The parts that some code names, and those that they use in turn, each after what it needs.
struct RuntimeParts {
  std::set<std::string_view> includes;  ///< Whole lines.
  std::string code;
};

/// Those from unnamed namespaces, which are compiled for each target. They may use shared parts.
RuntimeParts target_parts(const Identifiers& used, const Target& target);
/// The rest, which are compiled once, for any CPU.
RuntimeParts shared_parts(const Identifiers& used);

/// The status codes and the context, in C and under an include guard.
std::string_view context_declarations();

bool is_runtime_name(std::string_view name);

}  // namespace tenloom::loops::cpp
