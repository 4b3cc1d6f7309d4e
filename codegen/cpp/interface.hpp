#pragma once

#include <span>
#include <string>
#include <vector>

#include "codegen/cpp/names.hpp"
#include "runtime/signature.hpp"

namespace tenloom::loops::cpp {

/// How C sees a standalone function. It is the same for every target.
struct Interface {
  struct Argument {
    const Parameter* parameter;
    std::string name;
    std::vector<std::string> strides;
  };

  /// `source` must outlive this.
  explicit Interface(const Signature& source);

  /// The head of the plain function, and that of its twin.
  std::string plain_head() const;
  std::string twin_head(const std::string& function) const;
  /// The names of the plain function's parameters, between commas.
  std::string arguments() const;

  const Signature* signature;
  std::string symbol;
  Names names;                     ///< Has those below.
  std::vector<Argument> arrays;    ///< The inputs, then the outputs.
  std::vector<std::string> sizes;  ///< The dimensions, then the strides.
  std::string context;
};

/// The context, the status codes and the functions, as both the header and the source declare them.
std::string print_declarations(std::span<const Interface> interfaces);

}  // namespace tenloom::loops::cpp
