#include <fmt/format.h>

#include <algorithm>

#include <tenloom/runtime/error.hpp>

#include "edsl/nodes.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {
namespace {

using Kind = Reducer::Kind;

Expr operand(int position, DType type) { return make_expr(type, node::Operand{position}); }

/// Keeps the better of two (value, place) pairs. Ties go to the earlier place, so the order of the points is free.
Reducer make_search(Kind kind, DType type, const Index& first) {
  const Expr best = operand(0, type);
  const Expr best_place = operand(1, i64);
  const Expr value = operand(2, type);
  const Expr place = operand(3, i64);
  Expr better = kind == Kind::argmax ? best < value : value < best;
  Expr tied = value == best;
  if (is_float(type)) {
    better = better || (value != value && best == best);  // NOLINT(misc-redundant-expression)
    tied = tied || (value != value && best != best);      // NOLINT(misc-redundant-expression)
  }
  const Expr wins = better || (tied && place < best_place);
  const Scalar worst = kind == Kind::argmax ? Scalar::lowest(type) : Scalar::highest(type);
  return {kind, {make_constant(worst), DimExpr(first)}, {select(wins, value, best), select(wins, place, best_place)}};
}

Reducer make_builtin(Kind kind, DType type, const Index& first) {
  const Expr total = operand(0, type);
  const Expr value = operand(1, type);
  switch (kind) {
    case Kind::sum: return {kind, {settle(0, type)}, {total + value}};
    case Kind::dot: return {kind, {settle(0, type)}, {fma(value, operand(2, type), total)}};
    case Kind::prod: return {kind, {settle(1, type)}, {total * value}};
    case Kind::min: return {kind, {make_constant(Scalar::highest(type))}, {min(total, value)}};
    case Kind::max: return {kind, {make_constant(Scalar::lowest(type))}, {max(total, value)}};
    default: return make_search(kind, type, first);
  }
}

/// Gives new axes to the reductions inside `values` that reuse one of `axes`, as a softmax's inner `max` may, or one
/// that is free in `values`. So within a reduction no axis is both free and bound, which `substitute` relies on.
std::vector<Expr> without_shadowing(std::span<const Expr> values, std::vector<Axis> axes) {
  for (const Expr& value : values) axes.insert(axes.end(), value->free_axes.begin(), value->free_axes.end());
  const auto rebuild = [&](const Expr& expr, std::vector<Expr> operands) {
    const Expr rebuilt = with_operands(expr, std::move(operands));
    const auto* inner = expr->as<node::Reduce>();
    const bool shadows =
        inner && std::ranges::any_of(inner->axes, [&](const Axis& axis) { return contains(axes, axis); });
    return shadows ? substitute(rebuilt, {}) : rebuilt;
  };
  return transform(values, rebuild, [](const Expr& expr) { return expr->has_reduction; });
}

/// Code and text can both double in size with each level.
void check_nesting(std::span<const Expr> values) {
  constexpr int deepest = 12;
  std::unordered_map<const ExprNode*, int> depths;
  for (const Expr& expr : post_order(values, [](const Expr& part) { return part->has_reduction; })) {
    if (!expr->has_reduction) continue;
    int depth = 0;
    for (const Expr& operand : expr->operands)
      depth = std::max(depth, operand->has_reduction ? depths.at(operand.node()) : 0);
    depths[expr.node()] = depth += expr->as<node::Reduce>() ? 1 : 0;
    if (depth >= deepest)
      throw Error(fmt::format("reductions nest more than {} deep", deepest), "give the inner ones stages of their own");
  }
}

Expr accumulate(Kind kind, const Expr& given, const std::vector<Axis>& axes, std::optional<DType> type) {
  const Expr value = cast(type.value_or(default_total_type(given.dtype())), given);
  return reduce(make_reducer(kind, value.dtype()), {value}, axes)[0];
}

Expr search(Kind kind, const Expr& value, const std::vector<Axis>& axes) {
  std::vector<Index> offsets;
  for (const Axis& axis : axes) offsets.push_back(axis->var - axis->range.begin);
  const Index first = axes.size() == 1 ? axes[0]->range.begin : 0;
  const Expr place = to_expr(first + row_major_offset(offsets, extents_of(axes)), axes);
  return reduce(make_reducer(kind, value.dtype(), first), {settle(value), place}, axes)[1];
}

}  // namespace

std::shared_ptr<const Reducer> make_reducer(Kind kind, DType type, const Index& first) {
  return std::make_shared<const Reducer>(make_builtin(kind, type, first));
}

std::vector<Expr> reduce(const std::shared_ptr<const Reducer>& reducer, std::vector<Expr> values,
                         const std::vector<Axis>& axes) {
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    if (!(*axis)->reduces) {
      throw Error(fmt::format("cannot reduce over {}, which is a spatial axis", axis->name()),
                  "make an axis to reduce over with reduce_axis");
    }
    if (contains({axes.begin(), axis}, *axis))
      throw Error(fmt::format("a reduction lists axis {} twice", axis->name()));
  }
  check_nesting(values);
  if (axes.empty()) {
    values.insert(values.begin(), reducer->identities.begin(), reducer->identities.end());
    return combine(*reducer, values);
  }
  const Expr tuple =
      make_expr(reducer->identities[0].dtype(), node::Reduce{axes, reducer}, without_shadowing(values, axes));
  std::vector<Expr> results;
  for (const Expr& identity : reducer->identities) {
    results.push_back(make_expr(identity.dtype(), node::Component{static_cast<int>(results.size())}, {tuple}));
  }
  return results;
}

std::vector<Expr> reduce(const std::vector<Expr>& values, const std::vector<Axis>& axes,
                         const std::vector<Expr>& identities, const Combiner& combine) {
  std::vector<Expr> terms;
  std::vector<Expr> left;
  std::vector<Expr> right;
  for (const Expr& value : values) {
    // A literal value, such as the 1 of a count, takes the type of its identity.
    const bool follows = terms.size() < identities.size() && !identities[terms.size()]->is_weak;
    const DType type =
        terms.emplace_back(follows ? settle(value, identities[terms.size()].dtype()) : settle(value)).dtype();
    right.push_back(operand(static_cast<int>(values.size() + left.size()), type));
    left.push_back(operand(static_cast<int>(left.size()), type));
  }
  if (terms.empty()) throw Error("a reduction needs at least one value");
  const auto checked = [&](std::vector<Expr> parts, const char* what) {
    if (parts.size() != terms.size()) {
      throw Error(fmt::format("a reduction of {} values has {} for {}", terms.size(), parts.size(), what));
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
      parts[i] = settle(parts[i], terms[i].dtype());
      if (parts[i].dtype() != terms[i].dtype()) {
        throw Error(fmt::format("value {} of a reduction is {}, but in {} it is {}", i, name_of(terms[i].dtype()), what,
                                name_of(parts[i].dtype())));
      }
      if (!parts[i]->free_axes.empty() || parts[i]->has_reduction || !reads_in({&parts[i], 1}).empty()) {
        throw Error(fmt::format("{} of a reduction cannot use an axis, a tensor or another reduction", what),
                    "pass what it needs as one more value");
      }
    }
    return parts;
  };
  Reducer reducer{Kind::custom, checked(identities, "the identity"), checked(combine(left, right), "the combination")};
  return reduce(std::make_shared<const Reducer>(std::move(reducer)), std::move(terms), axes);
}

Expr sum(const Expr& value, const std::vector<Axis>& axes, std::optional<DType> type) {
  return accumulate(Kind::sum, value, axes, type);
}
Expr prod(const Expr& value, const std::vector<Axis>& axes, std::optional<DType> type) {
  return accumulate(Kind::prod, value, axes, type);
}
Expr min(const Expr& value, const std::vector<Axis>& axes) { return accumulate(Kind::min, value, axes, value.dtype()); }
Expr max(const Expr& value, const std::vector<Axis>& axes) { return accumulate(Kind::max, value, axes, value.dtype()); }
Expr argmin(const Expr& value, const std::vector<Axis>& axes) { return search(Kind::argmin, value, axes); }
Expr argmax(const Expr& value, const std::vector<Axis>& axes) { return search(Kind::argmax, value, axes); }

}  // namespace tenloom
