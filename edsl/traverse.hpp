#pragma once

// Walks over expressions. Each visits a shared node once and uses no recursion, so any DAG takes linear time.

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "edsl/nodes.hpp"

namespace tenloom {

using ExprPredicate = std::function<bool(const Expr&)>;

/// The nodes of `roots`, each after its operands. The operands of a node for which `descend` is false are left out.
std::vector<Expr> post_order(std::span<const Expr> roots, const ExprPredicate& descend = {});

/// The reads in `roots`, operands first.
std::vector<Expr> reads_in(std::span<const Expr> roots);

/// The reductions of `bodies` that are inside no other.
std::vector<Expr> outer_reductions(std::span<const Expr> bodies);

/// Rebuilds `roots` from the leaves up. `rebuild` gets each old node with its new operands. A node for which `affected`
/// is false stays as it is, with everything below it.
std::vector<Expr> transform(std::span<const Expr> roots,
                            const std::function<Expr(const Expr&, std::vector<Expr>)>& rebuild,
                            const ExprPredicate& affected = {});

/// `expr` with other operands of the same types; `expr` itself if they are the same.
Expr with_operands(const Expr& expr, std::vector<Expr> operands);

using AxisValues = std::vector<std::pair<Axis, Expr>>;

/// Replaces axes that no reduction inside `roots` binds. Those reductions get new axes, so that they capture nothing.
std::vector<Expr> substitute(std::span<const Expr> roots, AxisValues values);
Expr substitute(const Expr& root, AxisValues values);
/// Pairs each axis with the value at its position.
AxisValues pair_up(std::span<const Axis> axes, std::span<const Expr> values);

/// The result of `reducer.combine` for these accumulators followed by these values.
std::vector<Expr> combine(const Reducer& reducer, std::span<const Expr> operands);

}  // namespace tenloom
