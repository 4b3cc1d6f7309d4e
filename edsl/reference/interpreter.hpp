#pragma once

#include <cstdint>
#include <span>

#include "edsl/reference/program.hpp"

namespace tenloom::reference {

/// A read that was out of bounds; or none, if there is no tensor.
struct Stray {
  const TenExpr* tensor = nullptr;
  int axis = 0;
  std::int64_t index = 0;

  explicit operator bool() const { return tensor != nullptr; }
};

/// Fills `outputs`, which have one shape, with the results of `program` at each point. Stops at the first point whose
/// value depends on a stray read, and returns that read, which refers to `program`.
Stray interpret(const Program& program, std::span<const Array> outputs);

}  // namespace tenloom::reference
