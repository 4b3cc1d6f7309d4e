#pragma once

// A program as the proofs see it: a tree of conditions and loops, with accesses for leaves.
//
// Scope is told by age: whatever differs between two iterations of a loop mentions a variable that is no older than the
// loop's. The reverse need not hold, since a variable for data is made when it is first needed; taking it to differ
// only loses precision. The lane, and the last iteration of a loop that is left early, are older than their loops.

#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "codegen/loops.hpp"
#include "codegen/proofs/sets.hpp"

namespace tenloom::proofs {

struct Step;

/// Under one condition, what a store writes: the element that a load read, a constant, or neither.
struct Source {
  Set where;
  const Step* load = nullptr;
  std::optional<Scalar> constant;
};

/// An access of one element. That of a vector mentions the lane as a variable.
struct Touch {
  loops::Buffer buffer;
  std::vector<Index> indices;  ///< One for each axis, or one offset.
  bool writes = false;
  bool is_masked = false;
  int lanes = 1;
  std::shared_ptr<const loops::Intent> intent;
  std::vector<Source> sources;  ///< Of a store with an intent.
};

struct Step {
  /// The step runs once for each value of `var` that meets its condition.
  struct Loop {
    Var var;
    LoopKind kind;
  };

  const Step* parent = nullptr;
  std::size_t position = 0;  ///< Among the parent's children.
  Set condition;
  std::string stage;
  std::optional<Loop> loop;
  std::optional<Touch> touch;
  loops::Buffer allocates;
  std::vector<const Step*> children;         ///< In the order in which they run.
  std::unordered_set<loops::Buffer> writes;  ///< Here or further in.

  /// Where it runs: its own condition and those of its ancestors.
  const Set& domain() const;
  /// Whether `other` is this step or lies inside it.
  bool holds(const Step& other) const;

 private:
  friend class Trace;
  explicit Step(Set where) : condition(std::move(where)) {}
  mutable std::optional<Set> domain_;
};

}  // namespace tenloom::proofs
