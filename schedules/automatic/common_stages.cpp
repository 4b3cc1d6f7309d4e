#include <algorithm>
#include <cmath>
#include <tenloom/edsl/evaluate.hpp>

#include "edsl/graph.hpp"
#include "edsl/hash.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/automatic/rewrites.hpp"
#include "schedules/automatic/traffic.hpp"

namespace tenloom {
namespace {

/// The reference evaluator takes some tens of milliseconds for this many operations.
constexpr double most_folded_work = 1 << 22;

bool is_same_node(const Expr& a, const Expr& b) {
  if (a.dtype() != b.dtype() || a->kind.index() != b->kind.index() || a->operands.size() != b->operands.size())
    return false;
  if (const auto* constant = a->as<node::Constant>()) return constant->value == b->as<node::Constant>()->value;
  if (const auto* operation = a->as<node::Operation>()) return b->is(operation->op);
  if (const auto* read = a->as<node::Read>()) return read->tensor.same_as(b->as<node::Read>()->tensor);
  if (const auto* component = a->as<node::Component>())
    return component->position == b->as<node::Component>()->position;
  const auto* reduce = a->as<node::Reduce>();
  if (!reduce) return false;
  const node::Reduce& other = *b->as<node::Reduce>();
  const auto range_of = [](const Axis& axis) { return axis->range; };
  return (reduce->reducer == other.reducer ||
          (reduce->reducer->kind == other.reducer->kind && reduce->reducer->kind <= Reducer::Kind::max)) &&
         std::ranges::equal(reduce->axes, other.axes, {}, range_of, range_of);
}

/// Whether two stages of one shape compute the same. It may miss that they do.
bool is_same_definition(const Compute& a, const Compute& b) {
  if (a.bodies.size() != b.bodies.size()) return false;
  std::unordered_map<Atom, Index> renaming;
  const auto pair_axes = [&](std::span<const Axis> own, std::span<const Axis> others) {
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (renaming.try_emplace(others[i]->var, own[i]->var).first->second != Index(own[i]->var)) return false;
    }
    return true;
  };
  pair_axes(a.axes, b.axes);
  std::vector<std::pair<Expr, Expr>> waiting;
  for (std::size_t i = 0; i < a.bodies.size(); ++i) waiting.emplace_back(a.bodies[i], b.bodies[i]);
  std::unordered_map<const ExprNode*, const ExprNode*> matched;
  while (!waiting.empty()) {
    const auto [left, right] = waiting.back();
    waiting.pop_back();
    if (std::exchange(matched[left.node()], right.node()) == right.node()) continue;
    if (left->index && right->index) {
      const auto renamed = [&](const Atom& atom) {
        return renaming.contains(atom) ? std::optional(renaming.at(atom)) : std::nullopt;
      };
      if (*left->index != substitute(*right->index, renamed)) return false;
      continue;
    }
    if (!is_same_node(left, right)) return false;
    if (left->as<node::Reduce>() && !pair_axes(left->as<node::Reduce>()->axes, right->as<node::Reduce>()->axes))
      return false;
    for (std::size_t i = 0; i < left->operands.size(); ++i) waiting.emplace_back(left->operands[i], right->operands[i]);
  }
  return true;
}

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
