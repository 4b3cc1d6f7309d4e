#pragma once

#include <cstdint>
#include <unordered_map>

#include "codegen/loops.hpp"

namespace tenloom::loops::cpp {

/// What becomes of a Define, a Let or an Allocate in the printed code.
enum class Fate : std::uint8_t {
  unread,  ///< Nothing reads it, which a compiler would warn of.
  folded,  ///< Spelled where it is used.
  named,
};

/// The fate of each such statement of `body`, at any depth.
///
/// A constant is always folded. Any other value is folded if it has one use, in the same body, with no store, call,
/// loop or branch in between, and the expression stays shallow enough to read.
std::unordered_map<const Statement*, Fate> plan_folding(const Body& body);

}  // namespace tenloom::loops::cpp
