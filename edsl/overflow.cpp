#include "edsl/overflow.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "edsl/index/facts.hpp"

namespace tenloom {
namespace {

constexpr std::int64_t largest_dimension = std::int64_t{1} << 40;
constexpr std::int64_t largest_index = std::int64_t{1} << 62;

/// A size that the magnitude of `index` never exceeds. Each operand inside it is an expression with its own condition.
Index magnitude_of(const Index& index, std::span<const Axis> axes) {
  Index total = std::abs(index.constant());
  for (const auto& [atom, scale] : index.terms()) {
    std::vector<Index> parts;
    for (const Index& operand : atom.operands()) parts.push_back(magnitude_of(operand, axes));
    Index own = atom;
    if (const auto axis = std::ranges::find(axes, atom, [](const Axis& candidate) { return candidate->var; });
        axis != axes.end()) {
      own = max(magnitude_of((*axis)->range.begin, {}), magnitude_of((*axis)->range.end, {}));
    } else if (atom.is_division()) {
      own = atom.kind() == Atom::Kind::mod ? parts[1] : parts[1].is_constant() ? parts[0] / parts[1] + 1 : parts[0];
    } else if (!parts.empty()) {
      own = combine(atom.kind() == Atom::Kind::product ? Atom::Kind::product : Atom::Kind::max, parts);
    }
    total.add(own, std::abs(scale));
  }
  return total;
}

}  // namespace

SizeCondition limit_of(const Var& dimension) {
  return {{largest_dimension - Index(dimension)}, fmt::format("{} is past the limit of 2^40", dimension.name())};
}

std::optional<SizeCondition> overflow_condition(const Expr& expr) {
  const Index& index = *expr->index;
  const auto is_small = [](const Index::Term& term) { return term.atom.depth() == 0 && std::abs(term.scale) <= 1024; };
  if (std::ranges::all_of(index.terms(), is_small)) return std::nullopt;
  const Index magnitude = magnitude_of(index, expr->free_axes);
  Facts facts;
  for (const Var& dimension : variables_of(magnitude)) facts.assume(limit_of(dimension).any_of[0]);
  if (facts.interval(magnitude).most < largest_index) return std::nullopt;
  return SizeCondition{{largest_index - magnitude},
                       fmt::format("the index {} could overflow 64 bits", to_string(index))};
}

bool is_limit(const SizeCondition& condition) { return condition.any_of[0].constant() >= largest_dimension; }

}  // namespace tenloom
