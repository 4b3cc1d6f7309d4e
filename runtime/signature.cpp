#include "runtime/signature.hpp"

#include <algorithm>

#include "runtime/small_buffer.hpp"

namespace tenloom {
namespace {

std::int64_t floor_modulo(std::int64_t left, std::int64_t right) {
  if (right == 0 || right == -1) return 0;
  const std::int64_t rest = left % right;
  return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
}

/// Replaces `left` with the operation's result. Returns whether that overflowed.
bool apply_overflows(Size::Kind kind, std::int64_t& left, std::int64_t right) {
  switch (kind) {
    case Size::Kind::add: return __builtin_add_overflow(left, right, &left);
    case Size::Kind::multiply: return __builtin_mul_overflow(left, right, &left);
    case Size::Kind::divide:
      // Dividing by 0 or -1 is multiplying by it, and the processor's division can trap on both.
      if (right == 0 || right == -1) return __builtin_mul_overflow(left, right, &left);
      left = left / right - (left % right != 0 && (left < 0) != (right < 0) ? 1 : 0);
      break;
    case Size::Kind::modulo: left = floor_modulo(left, right); break;
    case Size::Kind::min: left = std::min(left, right); break;
    default: left = std::max(left, right); break;
  }
  return false;
}

std::optional<std::int64_t> run(std::span<const Size::Token> tokens, std::span<const std::int64_t> dimensions) {
  SmallBuffer<std::int64_t> stack(tokens.size() / 2 + 1);
  std::size_t depth = 0;
  for (const Size::Token& token : tokens) {
    if (token.kind == Size::Kind::constant) {
      stack[depth++] = token.value;
    } else if (token.kind == Size::Kind::dimension) {
      stack[depth++] = dimensions[token.value];
    } else {
      --depth;
      if (apply_overflows(token.kind, stack[depth - 1], stack[depth])) return std::nullopt;
    }
  }
  return stack[0];
}

}  // namespace

std::optional<std::int64_t> Size::evaluate(std::span<const std::int64_t> dimensions) const {
  if (tokens.empty()) return 0;
  if (tokens.size() == 1) return tokens[0].kind == Kind::constant ? tokens[0].value : dimensions[tokens[0].value];
  return run(tokens, dimensions);
}

}  // namespace tenloom
