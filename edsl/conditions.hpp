#pragma once

// What a bool or integer expression says in terms of indices.

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "edsl/nodes.hpp"

namespace tenloom {

/// Indices that are all at least 0.
using Conjunction = std::vector<Index>;

/// Wherever a condition holds, so does one of `cases`; and if `exact`, the other way round too.
struct Cases {
  std::vector<Conjunction> cases;
  bool exact = true;
};

/// The cases in which the bool `condition` equals `holds`.
Cases cases_of(const Expr& condition, bool holds);

/// `condition` as one conjunction, if it is exactly that.
std::optional<Conjunction> conjunction_of(const Expr& condition);

/// Bounds on an integer, both included. They may mention axes.
struct ValueBounds {
  std::optional<Index> least;
  std::optional<Index> most;
};

/// What the types and operations of an integer expression allow, whatever the data.
ValueBounds bounds_of(const Expr& expr);

/// Whether operand `position` of `expr` is used only if the first operand has some value, and which.
std::optional<bool> lazy_on(const Expr& expr, std::size_t position);

inline bool leads_to_check(const Expr& expr) { return expr->has_check; }

/// The condition under which the value of each node is used, given that those of `roots` are under `used`. It lists the
/// nodes outside reductions that `matter`, which must hold for every node above one for which it holds.
std::unordered_map<const ExprNode*, Expr> find_uses(std::span<const Expr> roots, const Expr& used,
                                                    bool (*matter)(const Expr&));

}  // namespace tenloom
