#include "schedules/sameness.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace tenloom {
namespace {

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

}  // namespace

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

bool is_same_value(const Expr& a, const Expr& b) { return is_same_definition({{}, {a}}, {{}, {b}}); }

}  // namespace tenloom
