#pragma once

#include <string>
#include <string_view>

#include "codegen/loops.hpp"

namespace tenloom::loops::cpp {

struct EmbeddedConstant {
  std::string definition;
  std::string pointer;  ///< An expression for the first element.
};

/// Defines an array `name` with the exact elements of a constant buffer: as numbers if they are few enough to read, and
/// else as a string of bytes, which is shorter and compiles far faster.
EmbeddedConstant embed_constant(std::string_view name, const BufferInfo& buffer);

}  // namespace tenloom::loops::cpp
