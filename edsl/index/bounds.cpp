#include "edsl/index/bounds.hpp"

#include <algorithm>

namespace tenloom {
namespace {

using Kind = Atom::Kind;

/// Bounds indices over one variable, from above if `sign` is 1 and from below if it is -1.
struct Bounder {
  const Sweep& sweep;
  const Facts& facts;

  std::optional<Index> bound(const Index& given, int sign) const {
    if (!mentions(given, sweep.var)) return given;
    // `8 * i + min(7, n - 8 * i)` has a tight bound only with the minimum outermost.
    const auto sweeps = [&](const Index::Term& term) { return mentions(term.atom, sweep.var); };
    const Index index = std::ranges::count_if(given.terms(), sweeps) > 1 ? lift_extremes(given) : given;

    Index result = index.constant();
    Index stride;
    for (const auto& [atom, scale] : index.terms()) {
      if (!mentions(atom, sweep.var)) {
        result.add(atom, scale);
      } else if (const std::optional<Index> linear = stride_of(atom, sweep.var)) {
        stride.add(*linear, scale);
      } else if (const std::optional<Index> part = bound(atom, scale > 0 ? sign : -sign)) {
        result.add(*part, scale);
      } else {
        return std::nullopt;
      }
    }
    const Index first = stride * sweep.range.begin;
    const Index last = stride * (sweep.range.end - 1);
    if (facts.proves(stride * sign)) return result + last;
    if (facts.proves(stride * -sign)) return result + first;
    return result + (sign > 0 ? max(first, last) : min(first, last));
  }

  std::optional<Index> bound(const Atom& atom, int sign) const {
    const auto operands = atom.operands();
    if (atom.kind() == Kind::mod) {
      if (!facts.proves(operands[1])) return std::nullopt;
      return sign > 0 ? bound(max(operands[1] - 1, 0), sign) : 0;
    }
    // The other kinds grow with each swept operand, given that divisors and the other factors are fixed and not
    // negative.
    std::vector<Index> bounds;
    int swept_factors = 0;
    for (const Index& operand : operands) {
      const bool is_swept = mentions(operand, sweep.var);
      if (atom.kind() == Kind::div && &operand == &operands[1] && (is_swept || !facts.proves(operand)))
        return std::nullopt;
      if (atom.kind() == Kind::product && (is_swept ? ++swept_factors > 1 : !facts.proves(operand)))
        return std::nullopt;
      if (std::optional<Index> part = bound(operand, sign))
        bounds.push_back(std::move(*part));
      else if (atom.kind() != (sign > 0 ? Kind::min : Kind::max))
        return std::nullopt;
    }
    if (bounds.empty()) return std::nullopt;
    return combine(atom.kind(), bounds);
  }
};

std::optional<Index> bound(const Index& index, std::span<const Sweep> sweeps, const Facts& facts, int sign) {
  std::optional<Index> result = index;
  for (auto sweep = sweeps.rbegin(); sweep != sweeps.rend() && result; ++sweep) {
    result = Bounder{*sweep, facts}.bound(*result, sign);
  }
  return result;
}

}  // namespace

std::optional<Index> upper_bound(const Index& index, std::span<const Sweep> sweeps, const Facts& facts) {
  return bound(index, sweeps, facts, 1);
}

std::optional<Index> lower_bound(const Index& index, std::span<const Sweep> sweeps, const Facts& facts) {
  return bound(index, sweeps, facts, -1);
}

std::optional<Range> solve(const Index& condition, const Var& var, const Range& range) {
  const std::int64_t stride = condition.scale_of(var);
  const Index rest = lift_extremes(Index(condition).add(var, -stride));
  if (stride == 0 || mentions(rest, var)) return std::nullopt;
  if (const Atom* atom = rest.as_atom(); atom && atom->kind() == Kind::min) {
    std::optional<Range> solved = range;
    for (const Index& operand : atom->operands()) solved = solve(Index(operand).add(var, stride), var, *solved);
    return solved;
  }
  if (stride > 0) return Range{max(range.begin, ceil_div(-rest, stride)), range.end};
  return Range{range.begin, min(range.end, rest / -stride + 1)};
}

}  // namespace tenloom
