#pragma once

// The layout of a generated file, and what makes it compile alike with no flags.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/cpp/procedures.hpp"

namespace tenloom::loops::cpp {

/// The namespace, inside the unnamed one, that holds all but the exported functions. Nothing in it can then clash with
/// their names, with the C library or with another generated file.
inline constexpr std::string_view inner_namespace = "generated";

/// The pieces of a file, in order. Only `targets` are compiled for an instruction set.
struct SourceFile {
  std::string opening;       ///< Before any include.
  std::string declarations;  ///< At file scope.
  std::span<const Functions> targets;
  std::string data;      ///< In the inner namespace. It uses nothing from the runtime.
  std::string support;   ///< In the inner namespace.
  std::string exported;  ///< At file scope.
};

/// The whole text, with the includes and the parts of the runtime that it needs.
std::string assemble(const SourceFile& file);

/// `lines` that belong to one of a file's `targets`: under an #if, if the file also builds where that target cannot.
std::string only_where_built(const Target& target, std::span<const Functions> targets, std::string lines);

}  // namespace tenloom::loops::cpp
