#include <algorithm>
#include <cmath>
#include <tenloom/edsl/evaluate.hpp>

#include "edsl/graph.hpp"
#include "edsl/hash.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/automatic/rewrites.hpp"
#include "schedules/automatic/traffic.hpp"
#include "schedules/sameness.hpp"

namespace tenloom {
namespace {

/// The reference evaluator takes some tens of milliseconds for this many operations.
constexpr double most_folded_work = 1 << 22;

}  // namespace

TenExpr CommonStages::operator()(const TenExpr& stage, bool must_stay) {
  std::size_t hash = 0;
  for (const DimExpr& extent : stage.shape()) hash = mix(hash, extent.index().hash());
  bool stops_gradient = false;
  const auto has_parts = [](const Expr& expr) { return !expr->index; };
  const std::vector<Expr>& bodies = stage->as<Compute>()->bodies;
  for (const Expr& expr : post_order(bodies, has_parts)) {
    stops_gradient |= expr->is(Op::stop_gradient);
    if (expr->index) hash = mix(hash, expr->index->constant());
    if (const auto* constant = expr->as<node::Constant>()) hash = mix(hash, constant->value.bits);
    if (const auto* operation = expr->as<node::Operation>()) hash = mix(hash, static_cast<std::size_t>(operation->op));
    if (const auto* read = expr->as<node::Read>()) hash = mix(hash, std::hash<TenExpr>{}(read->tensor));
  }
  if (stops_gradient) {
    const auto strip = [](const Expr& expr, std::vector<Expr> operands) {
      return expr->is(Op::stop_gradient) ? operands[0] : with_operands(expr, std::move(operands));
    };
    return (*this)(with_bodies(stage, transform(bodies, strip, has_parts)), must_stay);
  }
  for (auto [earlier, end] = by_hash_.equal_range(hash); earlier != end && !must_stay; ++earlier) {
    if (earlier->second.shape() == stage.shape() &&
        is_same_definition(*earlier->second->as<Compute>(), *stage->as<Compute>()))
      return earlier->second;
  }
  return by_hash_.emplace(hash, stage)->second;
}

std::optional<TenExpr> fold_constant(const TenExpr& stage) {
  const Compute& compute = *stage->as<Compute>();
  double largest = 0;
  for (const TenExpr& producer : producers_of(*stage.node())) {
    if (!producer->as<Array>()) return std::nullopt;
    largest = std::max(largest, static_cast<double>(producer->as<Array>()->size()));
  }
  // The packing of constants sees to those that are only moved.
  const double size = estimate_points(compute.axes, HUGE_VAL);
  if (largest == 0 || compute.bodies.size() > 1 || only_moves_data(compute.bodies[0]) || has_checks(compute) ||
      size > std::max(largest, 4096.0) || size * estimate_work(compute.bodies) > most_folded_work) {
    return std::nullopt;
  }
  const Function alone("constant", {}, {stage});
  return alone.dimensions().empty() ? std::optional(make_constant(stage.name(), evaluate(alone, {})[0])) : std::nullopt;
}

}  // namespace tenloom
