#include "edsl/conditions.hpp"

#include "edsl/traverse.hpp"

namespace tenloom {
namespace {

constexpr std::size_t most_cases = 8;

Cases always() { return {{Conjunction{}}}; }
Cases never() { return {}; }
Cases unknown() { return {{Conjunction{}}, false}; }

Cases either(Cases a, const Cases& b) {
  if (a.cases.size() + b.cases.size() > most_cases) return unknown();
  a.cases.insert(a.cases.end(), b.cases.begin(), b.cases.end());
  return {std::move(a.cases), a.exact && b.exact};
}

Cases both(const Cases& a, const Cases& b) {
  if (a.cases.size() * b.cases.size() > most_cases) return {a.cases, false};
  Cases result{.exact = a.exact && b.exact};
  for (const Conjunction& left : a.cases) {
    for (const Conjunction& right : b.cases) {
      Conjunction& joined = result.cases.emplace_back(left);
      joined.insert(joined.end(), right.begin(), right.end());
    }
  }
  return result;
}

/// `budget` is how many more nodes may be looked at, which bounds the work on a deep or much shared condition.
Cases cases_of(const Expr& condition, bool holds, int& budget) {
  if (const auto* constant = condition->as<node::Constant>()) {
    return constant->value.as<bool>() == holds ? always() : never();
  }
  const auto* operation = condition->as<node::Operation>();
  if (!operation || --budget < 0) return unknown();
  const Op op = operation->op;
  const Expr& a = condition->operands.front();
  const Expr& b = condition->operands.back();
  if (op == Op::logical_not || op == Op::bit_not) return cases_of(a, !holds, budget);
  const bool is_and = op == Op::logical_and || op == Op::bit_and;
  if (is_and || op == Op::logical_or || op == Op::bit_or) {
    const Cases left = cases_of(a, holds, budget);
    const Cases right = cases_of(b, holds, budget);
    return is_and == holds ? both(left, right) : either(left, right);
  }
  if (info(op).op_class != OpClass::comparison || !a->index || !b->index) return unknown();
  const Index gap = *b->index - *a->index;
  if (op == Op::less) return {{{holds ? gap - 1 : -gap}}};
  if (op == Op::less_equal) return {{{holds ? gap : -gap - 1}}};
  if ((op == Op::equal) == holds) return {{Conjunction{gap, -gap}}};
  return {{Conjunction{gap - 1}, Conjunction{-gap - 1}}};
}

ValueBounds bounds_of_type(DType type) {
  if (size_of(type) == 8) return {.least = type == u64 ? std::optional<Index>(0) : std::nullopt};
  return {Scalar::lowest(type).as<std::int64_t>(), Scalar::highest(type).as<std::int64_t>()};
}

bool is_known_to_fit(const ValueBounds& bounds, DType type) {
  const auto fits = [&](const std::optional<Index>& bound) {
    if (!bound || !bound->is_constant()) return false;
    const auto value = static_cast<double>(bound->constant());
    return std::abs(value) < 0x1p52 && value >= Scalar::lowest(type).as<double>() &&
           value <= Scalar::highest(type).as<double>();
  };
  return fits(bounds.least) && fits(bounds.most);
}

using Bound = std::optional<Index>;
using Pick = Index (*)(const Index&, const Index&);
Bound of_both(const Bound& a, const Bound& b, Pick pick) { return a && b ? Bound(pick(*a, *b)) : std::nullopt; }
Bound of_any(const Bound& a, const Bound& b, Pick pick) { return a && b ? pick(*a, *b) : a ? a : b; }

ValueBounds bounds_of(const Expr& expr, int depth) {
  if (expr->index) return {expr->index, expr->index};
  const DType type = expr.dtype();
  if (const auto* constant = expr->as<node::Constant>();
      constant && (size_of(type) < 8 || constant->value.bits >> 32 == 0)) {
    return {constant->value.as<std::int64_t>(), constant->value.as<std::int64_t>()};
  }
  const auto* operation = expr->as<node::Operation>();
  if (!operation || depth == 0 || is_float(expr->operands.back().dtype()) || type == boolean)
    return bounds_of_type(type);

  const ValueBounds a = bounds_of(expr->operands[operation->op == Op::select ? 1 : 0], depth - 1);
  const ValueBounds b = expr->operands.size() == 1 ? a : bounds_of(expr->operands.back(), depth - 1);
  const auto if_it_fits = [&](const ValueBounds& bounds) {
    return is_known_to_fit(bounds, type) ? bounds : bounds_of_type(type);
  };
  const std::int64_t b_least = b.least && b.least->is_constant() ? b.least->constant() : -1;
  const bool by_constant = is_known_to_fit(a, i32) && b_least >= 0 && b_least < INT32_MAX && b.least == b.most;
  switch (operation->op) {
    case Op::cast: return type == i64 && expr->operands[0].dtype() != u64 ? a : if_it_fits(a);
    case Op::min: return {of_both(a.least, b.least, min), of_any(a.most, b.most, min)};
    case Op::max: return {of_any(a.least, b.least, max), of_both(a.most, b.most, max)};
    case Op::select: return {of_both(a.least, b.least, min), of_both(a.most, b.most, max)};
    case Op::bit_and: return b_least >= 0 ? ValueBounds{0, b.most} : bounds_of_type(type);
    case Op::mod:
      if (!b.most || (b_least < 0 && !expr->operands[1]->as<node::SizeValue>())) break;
      return {min(*b.least + 1, 0), max(*b.most - 1, 0)};
    case Op::add:
      if (!is_known_to_fit(a, i64) || !is_known_to_fit(b, i64)) break;
      return if_it_fits({*a.least + *b.least, *a.most + *b.most});
    case Op::mul: return by_constant ? if_it_fits({*a.least * b_least, *a.most * b_least}) : bounds_of_type(type);
    case Op::div: return by_constant ? ValueBounds{*a.least / b_least, *a.most / b_least} : bounds_of_type(type);
    case Op::shift_right:
      if (!by_constant || b_least > 32) break;
      return {*a.least / (1LL << b_least), *a.most / (1LL << b_least)};
    default: break;
  }
  return bounds_of_type(type);
}

}  // namespace

Cases cases_of(const Expr& condition, bool holds) {
  int budget = 256;
  return cases_of(condition, holds, budget);
}

std::optional<Conjunction> conjunction_of(const Expr& condition) {
  Cases found = cases_of(condition, true);
  return found.exact && found.cases.size() == 1 ? std::optional(std::move(found.cases[0])) : std::nullopt;
}

ValueBounds bounds_of(const Expr& expr) { return bounds_of(expr, 6); }

std::unordered_map<const ExprNode*, Expr> find_uses(std::span<const Expr> roots, const Expr& used,
                                                    bool (*matter)(const Expr&)) {
  const auto is_always = [](const Expr& condition) {
    return condition->as<node::Constant>() && condition->as<node::Constant>()->value.as<bool>();
  };
  std::unordered_map<const ExprNode*, Expr> uses;
  const auto add = [&](const Expr& expr, const Expr& when) {
    if (!matter(expr)) return;
    const auto [entry, is_new] = uses.try_emplace(expr.node(), when);
    if (!is_new && !is_always(entry->second) && !entry->second.same_as(when)) {
      entry->second = is_always(when) ? when : entry->second || when;
    }
  };
  for (const Expr& root : roots) add(root, used);
  const auto descend = [&](const Expr& expr) { return matter(expr) && !expr->as<node::Reduce>(); };
  const std::vector<Expr> order = post_order(roots, descend);
  for (auto expr = order.rbegin(); expr != order.rend(); ++expr) {
    if (!descend(*expr)) continue;
    const Expr when = uses.at(expr->node());
    const std::vector<Expr>& operands = (*expr)->operands;
    for (std::size_t position = 0; position < operands.size(); ++position) {
      const std::optional<bool> lazy = matter(operands[position]) ? lazy_on(*expr, position) : std::nullopt;
      add(operands[position], !lazy ? when : when && (*lazy ? operands[0] : !operands[0]));
    }
  }
  return uses;
}

std::optional<bool> lazy_on(const Expr& expr, std::size_t position) {
  if (position == 0) return std::nullopt;
  if (expr->is(Op::select)) return position == 1;
  if (expr->is(Op::logical_and) || expr->is(Op::logical_or)) return expr->is(Op::logical_and);
  return std::nullopt;
}

}  // namespace tenloom
