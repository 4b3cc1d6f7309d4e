#pragma once

#include <optional>

#include "edsl/nodes.hpp"

namespace tenloom::gradients {

/// What an operation passes on to one operand, and where; elsewhere the result does not depend on that operand.
struct Flow {
  Expr adjoint;
  std::optional<Expr> where = {};
};

/// The flow to operand `position` of `operation`, whose adjoint is `adjoint` and whose value can be had as `result`.
std::optional<Flow> flow_to(const Expr& operation, std::size_t position, const Expr& result, const Expr& adjoint);

}  // namespace tenloom::gradients
