#pragma once

// C++ expressions as text, with brackets where the language or a compiler's warnings want them.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "codegen/loops.hpp"

namespace tenloom::loops::cpp {

/// How tightly an expression holds together, the tightest first.
enum class Binding : std::uint8_t { name, primary, prefix, product, sum, comparison, loose };

struct Expression {
  std::string text;
  Binding binding = Binding::primary;
  /// For a vector of bools, which C++ holds as signed integers of all ones or 0: their type.
  DType mask_element = boolean;
};

/// The text of `expression`, in brackets if it is looser than `loosest`.
std::string bracketed(const Expression& expression, Binding loosest);

Expression prefix(std::string_view symbol, const Expression& operand);
Expression infix(const Expression& left, std::string_view symbol, const Expression& right);
Expression conditional(const Expression& condition, const Expression& then, const Expression& otherwise);

/// The texts of `expressions`, between commas.
std::string listed(std::span<const Expression> expressions);

/// "float", or for a vector an alias such as "f32x8".
std::string type_name(Type type);

/// An expression of exactly that type and value.
Expression literal(const Scalar& scalar);

}  // namespace tenloom::loops::cpp
