#pragma once

// How each computation is spelled, given the spellings of its operands.
//
// A vector of bools keeps the lane width of the comparison that made it, and is converted only where it meets another.

#include <span>

#include "codegen/cpp/expression.hpp"

namespace tenloom::loops::cpp {

/// The C++ type of `expression`, whose type in the loop IR is `type`.
std::string type_name(Type type, const Expression& expression);

/// `mask` with lanes as wide as those of `type`.
Expression mask_for(Type type, const Expression& mask);

Expression spell_apply(const Apply& apply, Type type, std::span<const Expression> operands);
Expression spell_pack(Type type, std::span<const Expression> scalars, const Target& target);
Expression spell_lane(const Expression& vector, int lane);
/// `shuffle` must pick more than one lane.
Expression spell_shuffle(const Shuffle& shuffle, Type type, std::span<const Expression> sources, const Target& target);

}  // namespace tenloom::loops::cpp
