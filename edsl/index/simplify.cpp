// The simplifications that depend on the variables' ranges.

#include <algorithm>
#include <numeric>

#include "edsl/index/facts.hpp"
#include "edsl/index/integers.hpp"

namespace tenloom {
namespace {

using Kind = Atom::Kind;

struct Division {
  Index quotient;
  Index remainder;
};

/// Looks for `dividend = step * coarse + fine` with `fine` inside one step, so that only `coarse` needs dividing.
Division divide(const Facts& facts, const Index& dividend, std::int64_t divisor) {
  std::vector<std::int64_t> steps = {divisor};
  for (const Index::Term& term : dividend.terms()) steps.push_back(std::gcd(term.scale, divisor));
  std::ranges::sort(steps, std::greater());
  for (const std::int64_t step : steps) {
    if (step == 1) break;
    Index coarse;
    Index fine = dividend.constant();
    for (const auto& [atom, scale] : dividend.terms()) {
      if (scale % step == 0)
        coarse.add(atom, scale / step);
      else
        fine.add(atom, scale);
    }
    const Interval bounds = facts.interval(fine);
    const std::int64_t carry = floor_div(bounds.least, step);
    if (bounds.least == -Interval::unbounded || carry != floor_div(bounds.most, step)) continue;
    const Division rest = divide(facts, coarse + carry, divisor / step);
    return {rest.quotient, rest.remainder * step + fine - carry * step};
  }
  // A last tile that is cropped keeps a sum lower than its terms' own ranges would.
  const Interval bounds = facts.interval(dividend);
  if (bounds.least >= 0 && bounds.most / 2 < divisor && facts.proves(divisor - 1 - dividend)) return {0, dividend};
  return {dividend / divisor, dividend % divisor};
}

/// The same for a symbolic divisor, as in `(i * n + j) / n`.
Division divide(const Facts& facts, const Index& dividend, const Index& divisor) {
  if (divisor.is_constant()) {
    if (divisor.constant() > 0) return divide(facts, dividend, divisor.constant());
  } else {
    const auto& [last, scale] = divisor.terms().back();
    Index whole = dividend;
    for (const Atom& factor : last.factors()) whole = coefficient_of(whole, factor);
    if (scale > 0 && whole % scale == 0) {
      whole = whole / scale;
      const Index rest = dividend - whole * divisor;
      if (facts.proves(rest) && facts.proves(divisor - 1 - rest)) return {whole, rest};
    }
  }
  return {dividend / divisor, dividend % divisor};
}

Index without_dominated(const Facts& facts, const Index& extreme) {
  const Atom* atom = extreme.as_atom();
  if (!atom || !atom->is_extreme()) return extreme;
  std::vector<Index> operands(atom->operands().begin(), atom->operands().end());
  // Constants sort first, so going backwards keeps a constant in preference to its equal.
  for (auto i = std::ssize(operands) - 1; i >= 0; --i) {
    const bool is_dominated = std::ranges::any_of(operands, [&](const Index& other) {
      return &other != &operands[i] &&
             facts.proves(atom->kind() == Kind::min ? operands[i] - other : other - operands[i]);
    });
    if (is_dominated) operands.erase(operands.begin() + i);
  }
  return combine(atom->kind(), operands);
}

int count_divisions(const Index& index) {
  int count = 0;
  for_each_atom(index, [&](const Atom& atom) { count += atom.is_division(); });
  return count;
}

/// Puts `x / d * d + x % d` together again as `x`.
Index recombined(const Facts& facts, const Index& index) {
  for (const Index::Term& term : index.terms()) {
    for (const Atom& atom : term.atom.factors()) {
      if (atom.kind() != Kind::mod) continue;
      const Index& dividend = atom.operands()[0];
      const Index& divisor = atom.operands()[1];
      const Index joined =
          index + coefficient_of(index, atom) * (dividend - facts.simplify(dividend / divisor) * divisor - atom);
      if (count_divisions(joined) < count_divisions(index) - 1 && facts.proves(divisor - 1)) {
        return recombined(facts, joined);
      }
    }
  }
  return index;
}

}  // namespace

Index Facts::simplify_afresh(const Atom& atom) const {
  if (const Interval bounds = interval(atom); bounds.least == bounds.most) return bounds.least;
  if (atom.kind() == Kind::variable) return atom;
  std::vector<Index> operands;
  for (const Index& operand : atom.operands()) operands.push_back(simplify(operand));
  if (atom.kind() == Kind::div) return divide(*this, operands[0], operands[1]).quotient;
  if (atom.kind() == Kind::mod) return divide(*this, operands[0], operands[1]).remainder;
  return without_dominated(*this, combine(atom.kind(), operands));
}

Index Facts::simplify(const Index& index) const {
  const auto is_settled = [&](const Index::Term& term) {
    if (term.atom.kind() != Kind::variable) return false;
    const Interval bounds = interval(term.atom);
    return bounds.least != bounds.most;
  };
  if (std::ranges::all_of(index.terms(), is_settled)) return index;
  const auto simplify_atom = [&](const Atom& atom) {
    if (atom.kind() == Kind::variable) return simplify_afresh(atom);
    Question question = ask(atom);
    const auto known = simplest_.find(question);
    return known != simplest_.end() ? known->second
                                    : simplest_.emplace(std::move(question), simplify_afresh(atom)).first->second;
  };
  Index result = index.constant();
  for (const auto& [atom, scale] : index.terms()) result.add(simplify_atom(atom), scale);
  return result.depth() == 0 ? result : recombined(*this, result);
}

}  // namespace tenloom
