#pragma once

#include <string>

#include "codegen/loops.hpp"

namespace tenloom::loops::cpp {

struct Functions {
  std::string code;
  std::string entry;  ///< The name of the last one. It takes a `Call*`, then its procedure's buffers and variables.
};

/// A function for each procedure that the entry reaches, after the declarations that they share.
Functions print_procedures(const Program& program);

/// A call of `function` that takes the arguments of `procedure` from arrays named `buffers` and `variables`, as an
/// embedded::Entry or a task gets them. `more` is the text of any further arguments, each after a comma.
std::string unpacking_call(std::string_view function, const Procedure& procedure, std::string_view more = {});

/// The parameters `call`, `buffers` and `variables` that such a call needs.
std::string packed_parameters(const Procedure& procedure);

/// "const float*".
std::string pointer_type(const BufferInfo& buffer);

}  // namespace tenloom::loops::cpp
