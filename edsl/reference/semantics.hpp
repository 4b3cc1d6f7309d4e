#pragma once

// What each scalar operation means. Both back ends are tested against this.

#include <array>
#include <span>

#include <tenloom/runtime/dtype.hpp>
#include "edsl/op.hpp"

#include "edsl/reference/words.hpp"

namespace tenloom::reference {

struct TypedOp {
  Op op;
  DType operand_type;  ///< Of the last operand.
  DType result_type;
};

/// Sets each lane of `results` from that lane of as many `operands` as the operation takes. It is defined for all
/// values, so the operands of a lazy operation may hold anything where they are not needed.
void apply_to_lanes(const TypedOp& operation, const std::array<Lanes, 3>& operands, std::span<Word> results);

}  // namespace tenloom::reference
