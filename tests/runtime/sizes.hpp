#pragma once

#include <cstdint>
#include <string>

#include <fmt/format.h>

#include "runtime/signature.hpp"

// A short way to write the sizes of a Signature.

namespace tenloom::runtime_tests {

inline Size number(std::int64_t value) { return {{{Size::Kind::constant, value}}, fmt::to_string(value)}; }

inline Size named(const std::string& name, std::int64_t position) {
  return {{{Size::Kind::dimension, position}}, name};
}

inline Size combine(Size left, Size::Kind kind, std::string_view symbol, const Size& right) {
  left.tokens.insert(left.tokens.end(), right.tokens.begin(), right.tokens.end());
  left.tokens.push_back({kind});
  left.text = fmt::format("{} {} {}", left.text, symbol, right.text);
  return left;
}

inline Size operator+(const Size& left, const Size& right) { return combine(left, Size::Kind::add, "+", right); }
inline Size operator*(const Size& left, const Size& right) { return combine(left, Size::Kind::multiply, "*", right); }
inline Size operator/(const Size& left, const Size& right) { return combine(left, Size::Kind::divide, "/", right); }
inline Size operator%(const Size& left, const Size& right) { return combine(left, Size::Kind::modulo, "%", right); }

}  // namespace tenloom::runtime_tests
