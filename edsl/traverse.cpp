#include "edsl/traverse.hpp"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

namespace tenloom {

std::vector<Expr> post_order(std::span<const Expr> roots, const ExprPredicate& descend) {
  // Most expressions are small, and their walks then need no memory but the result's.
  constexpr std::size_t usual_size = 24;
  std::array<std::byte, 4096> room;
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  std::pmr::unordered_set<const ExprNode*> seen(2 * usual_size, &memory);
  std::pmr::vector<std::pair<const Expr*, std::span<const Expr>>> path(1, {nullptr, roots}, &memory);
  std::vector<Expr> order;
  order.reserve(usual_size);
  while (true) {
    auto& [parent, waiting] = path.back();
    if (waiting.empty()) {
      if (!parent) return order;
      order.push_back(*parent);
      path.pop_back();
      continue;
    }
    const Expr& next = waiting.front();
    waiting = waiting.subspan(1);
    if (!seen.insert(next.node()).second) continue;
    if (descend && !descend(next))
      order.push_back(next);
    else
      path.emplace_back(&next, next->operands);
  }
}

std::vector<Expr> reads_in(std::span<const Expr> roots) {
  std::vector<Expr> reads = post_order(roots, [](const Expr& expr) { return !expr->index; });
  std::erase_if(reads, [](const Expr& expr) { return !expr->as<node::Read>(); });
  return reads;
}

std::vector<Expr> outer_reductions(std::span<const Expr> bodies) {
  std::vector<Expr> found =
      post_order(bodies, [](const Expr& expr) { return expr->has_reduction && !expr->as<node::Reduce>(); });
  std::erase_if(found, [](const Expr& expr) { return !expr->as<node::Reduce>(); });
  return found;
}

std::vector<Expr> transform(std::span<const Expr> roots,
                            const std::function<Expr(const Expr&, std::vector<Expr>)>& rebuild,
                            const ExprPredicate& affected) {
  std::unordered_map<const ExprNode*, Expr> rebuilt;
  const auto new_versions = [&](std::span<const Expr> olds) {
    std::vector<Expr> news;
    news.reserve(olds.size());
    for (const Expr& old : olds) news.push_back(rebuilt.at(old.node()));
    return news;
  };
  for (const Expr& old : post_order(roots, affected)) {
    rebuilt.emplace(old.node(), affected && !affected(old) ? old : rebuild(old, new_versions(old->operands)));
  }
  return new_versions(roots);
}

Expr with_operands(const Expr& expr, std::vector<Expr> operands) {
  if (std::ranges::equal(operands, expr->operands, &Expr::same_as)) return expr;
  return make_expr(expr->type, expr->kind, std::move(operands));
}

std::vector<Expr> substitute(std::span<const Expr> roots, AxisValues values) {
  const auto value_of = [&](const Axis& axis) {
    return std::ranges::find_if(values, [&](const auto& pair) { return pair.first.same_as(axis); });
  };
  for (const Expr& expr : post_order(roots, [](const Expr& part) { return part->has_reduction; })) {
    if (const auto* reduce = expr->as<node::Reduce>()) {
      for (const Axis& axis : reduce->axes) {
        if (value_of(axis) == values.end()) values.emplace_back(axis, make_axis(axis.name(), axis->range, true));
      }
    }
  }
  const auto affected = [&](const Expr& expr) {
    return expr->has_reduction ||
           std::ranges::any_of(expr->free_axes, [&](const Axis& axis) { return value_of(axis) != values.end(); });
  };
  const auto rebuild = [&](const Expr& expr, std::vector<Expr> operands) {
    if (const auto* value = expr->as<node::AxisValue>()) return value_of(value->axis)->second;
    const auto* reduce = expr->as<node::Reduce>();
    if (!reduce) return with_operands(expr, std::move(operands));
    node::Reduce renamed = *reduce;
    for (Axis& axis : renamed.axes) axis = value_of(axis)->second->as<node::AxisValue>()->axis;
    return make_expr(expr->type, std::move(renamed), std::move(operands));
  };
  return transform(roots, rebuild, affected);
}

Expr substitute(const Expr& root, AxisValues values) { return substitute({&root, 1}, std::move(values))[0]; }

AxisValues pair_up(std::span<const Axis> axes, std::span<const Expr> values) {
  AxisValues bound;
  for (std::size_t i = 0; i < axes.size(); ++i) bound.emplace_back(axes[i], values[i]);
  return bound;
}

std::vector<Expr> combine(const Reducer& reducer, std::span<const Expr> operands) {
  return transform(reducer.combine, [&](const Expr& expr, std::vector<Expr> parts) {
    const auto* operand = expr->as<node::Operand>();
    return operand ? operands[operand->position] : with_operands(expr, std::move(parts));
  });
}

}  // namespace tenloom
