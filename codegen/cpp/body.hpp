#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "codegen/cpp/names.hpp"
#include "codegen/loops.hpp"

namespace tenloom::loops::cpp {

/// What the buffers and variables that a body can see are called.
struct Scope {
  Names names;
  std::unordered_map<Buffer, std::string> buffers;
  std::unordered_map<Var, std::string> variables;

  const std::string& declare(const Buffer& buffer) { return buffers[buffer] = names.take(buffer->name); }
  const std::string& declare(const Var& var) { return variables[var] = names.take(var.name()); }
};

/// The statements of a function. `callees` gives, for each procedure, the function that an Invoke of it names.
std::string print_body(const Body& body, Scope scope, const Program& program, std::span<const std::string> callees);

/// The tag that picks the target's operations in runtime/embedded/: "Avx2".
std::string isa_name(const Target& target);

}  // namespace tenloom::loops::cpp
