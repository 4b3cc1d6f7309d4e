#pragma once

// A stage's definition as lists of steps on numbered registers, each of which holds a value for every lane.

#include <cstdint>
#include <functional>
#include <utility>
#include <variant>
#include <vector>

#include "edsl/nodes.hpp"
#include "edsl/reference/semantics.hpp"

namespace tenloom::reference {

struct Apply {
  TypedOp operation;
  std::vector<int> operands;
  int result;
};

struct Load {
  TenExpr tensor;
  Array array;
  std::vector<int> indices;
  int result;
};

/// Copies `sources` to the registers from `first_target` on, all at once.
struct Assign {
  std::vector<int> sources;
  int first_target;
};

/// Runs a block for each value of its counter.
struct Repeat {
  int block;
};

using Step = std::variant<Apply, Load, Assign, Repeat>;

/// The body of a loop whose register `counter` runs from `begin` up to but not including `end`.
struct Block {
  int counter;
  std::int64_t begin;
  std::int64_t end;
  std::vector<Step> steps;
};

struct Program {
  /// The first runs once for a batch of points, whose coordinates are in the first registers.
  std::vector<Block> blocks;
  int registers = 0;
  std::vector<std::pair<int, Word>> constants;  ///< Registers that never change, with their values.
  std::vector<int> results;                     ///< A register for each tensor of the stage.
};

/// What a definition refers to, in one call.
struct Environment {
  std::function<std::int64_t(const Index&)> value_of;
  std::function<Array(const TenExpr&)> array_of;
};

/// Each node becomes a step of the outermost loop that has all its axes, so a step may run where its value is not used.
Program make_program(const Compute& definition, const Environment& environment);

}  // namespace tenloom::reference
