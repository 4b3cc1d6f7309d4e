#pragma once

#include <string>
#include <string_view>

#include "codegen/loops.hpp"

namespace tenloom::loops::cpp {

/// The namespace, inside the unnamed one, that holds all but the exported function. Nothing in it can then clash with
/// that function's name, or with the C library.
inline constexpr std::string_view inner_namespace = "generated";

/// The text that a kind of entry point adds to a file. None of it is compiled for the target.
struct EntryText {
  std::string documentation;  ///< For the comment at the top.
  std::string data;           ///< In the inner namespace. It uses nothing from the runtime.
  std::string support;        ///< In the inner namespace, after `data`.
  std::string exported;       ///< At file scope.
};

/// `function` is the qualified name of the program's last procedure.
EntryText in_process_entry(const Program& program, std::string_view function);
EntryText standalone_entry(const Program& program, std::string_view function);

}  // namespace tenloom::loops::cpp
