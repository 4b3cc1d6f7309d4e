#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "edsl/ops/operator_call.hpp"

namespace tenloom {

/// A label for each axis of a tensor: a letter, or `b0`, `b1` and so on for the axes that `...` stands for.
using Labels = std::vector<std::string>;

struct Subscripts {
  std::vector<Labels> operands;
  Labels result;
};

/// Reads the subscripts of an `einsum`, and checks them against the ranks of its operands.
Subscripts read_subscripts(const OperatorCall& call, std::string_view text);

}  // namespace tenloom
