#pragma once

#include <span>
#include <string>
#include <vector>

#include "codegen/loops.hpp"

namespace tenloom::loops::cpp {

/// The code of one target, for a namespace of that name.
struct Functions {
  const Target* target;
  std::string code;
  /// The qualified name of each program's entry, which takes a `Call*`, then its procedure's buffers and variables.
  std::vector<std::string> entries;
};

/// A function for each procedure that an entry reaches, after the declarations that they share. The programs have the
/// same target.
Functions print_procedures(std::span<const Program> programs);

/// A call of `function` that takes the arguments of `procedure` from arrays named `buffers` and `variables`, as an
/// embedded::Entry or a task gets them. `constants` are expressions that stand for the last buffers.
std::string unpacking_call(std::string_view function, const Procedure& procedure,
                           std::span<const std::string> constants = {});

/// The parameters `call`, `buffers` and `variables` that such a call needs.
std::string packed_parameters(const Procedure& procedure);

/// "const float*".
std::string pointer_type(const BufferInfo& buffer);

}  // namespace tenloom::loops::cpp
