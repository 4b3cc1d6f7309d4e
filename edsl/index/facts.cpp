// The prover. To show that a goal is at least 0 it replaces the goal's last atom by a bound made of earlier atoms, and
// repeats until intervals settle the matter or a small budget is spent.

#include "edsl/index/facts.hpp"

#include <algorithm>
#include <numeric>

#include "edsl/index/integers.hpp"

namespace tenloom {
namespace {

using Kind = Atom::Kind;
constexpr std::int64_t unbounded = Interval::unbounded;

/// Bounds that overflow are rounded outwards: a lower bound down, an upper bound up.
Interval rounded_outwards(__int128 least, __int128 most) {
  constexpr std::int64_t limit = unbounded / 2;
  return {least < -limit ? -unbounded : static_cast<std::int64_t>(std::min<__int128>(least, limit)),
          most > limit ? unbounded : static_cast<std::int64_t>(std::max<__int128>(most, -limit))};
}

Interval operator+(Interval a, Interval b) {
  return rounded_outwards(a.least == -unbounded || b.least == -unbounded ? -unbounded : __int128{a.least} + b.least,
                          a.most == unbounded || b.most == unbounded ? unbounded : __int128{a.most} + b.most);
}

Interval operator*(Interval a, Interval b) {
  const auto [least, most] = std::minmax(
      {__int128{a.least} * b.least, __int128{a.least} * b.most, __int128{a.most} * b.least, __int128{a.most} * b.most});
  return rounded_outwards(least, most);
}

Interval quotient(Interval a, Interval b) {
  if (b.least < 0) return {};
  if (b.least != b.most || b.least == 0) return {std::min<std::int64_t>(a.least, 0), std::max<std::int64_t>(a.most, 0)};
  return {a.least == -unbounded ? a.least : floor_div(a.least, b.least),
          a.most == unbounded ? a.most : floor_div(a.most, b.least)};
}

Interval remainder(Interval a, Interval b) {
  if (b.least < 0) return {};
  const std::int64_t most = b.most == unbounded ? unbounded : std::max<std::int64_t>(b.most - 1, 0);
  return {0, a.least >= 0 ? std::min(most, a.most) : most};
}

/// The same inequality with the common factor of its scales divided out.
Index tightened(const Index& index) {
  std::int64_t common = 0;
  for (const Index::Term& term : index.terms()) common = std::gcd(common, term.scale);
  return common > 1 ? index / common : index;
}

/// A term that makes `index` the least of several: a minimum that is added, or a maximum that is subtracted.
const Index::Term* find_minimum(const Index& index) {
  const auto found = std::ranges::find_if(index.terms(), [](const Index::Term& term) {
    return term.atom.kind() == (term.scale > 0 ? Kind::min : Kind::max);
  });
  return found == index.terms().end() ? nullptr : &*found;
}

Index with_term_as(const Index& index, const Index::Term& term, const Index& value) {
  return Index(index).add(term.atom, -term.scale).add(value, term.scale);
}

/// The magnitude of the largest number in `index`.
std::int64_t magnitude(const Index& index) {
  std::int64_t largest = std::abs(index.constant());
  for (const Index::Term& term : index.terms()) largest = std::max(largest, std::abs(term.scale));
  return largest;
}

bool product_fits(const Index& a, const Index& b) {
  return __int128{magnitude(a)} * magnitude(b) < (__int128{1} << 56);
}

}  // namespace

Facts::Scope::~Scope() {
  for (; facts_.history_.size() > size_; facts_.history_.pop_back()) {
    const auto entry = facts_.facts_.find(facts_.history_.back().atom);
    entry->second.pop_back();
    if (entry->second.empty()) facts_.facts_.erase(entry);
  }
}

void Facts::assume(const Index& index) {
  if (index.is_constant() || interval(index).least >= 0) return;
  const Index fact = tightened(index);
  if (const Index::Term* term = find_minimum(fact)) {
    for (const Index& operand : term->atom.operands()) assume(with_term_as(fact, *term, operand));
    return;
  }
  const auto& [atom, scale] = fact.terms().back();
  if (const auto known = facts_.find(atom);
      known != facts_.end() && std::ranges::count(known->second, fact, &Fact::index)) {
    return;
  }
  const Index rest = Index(fact).add(atom, -scale);
  const Interval before = interval(atom);
  Interval after = before;
  if (const std::int64_t most = interval(rest).most; most != unbounded) {
    if (scale > 0)
      after.least = std::max(after.least, ceil_div(-most, scale));
    else
      after.most = std::min(after.most, floor_div(most, -scale));
  }
  facts_[atom].push_back({fact, after});
  history_.push_back({atom, ++assumptions_made_});

  // What follows for the earlier atoms: a loop that runs has a positive extent, for one.
  const std::int64_t limit = scale > 0 ? before.most : before.least;
  if (std::abs(limit) != unbounded && product_fits(limit, scale)) assume(rest + limit * scale);
  if (atom.kind() == Kind::div && std::abs(scale) == 1 && interval(atom.operands()[1]).least > 0) {
    const Index& dividend = atom.operands()[0];
    const Index& divisor = atom.operands()[1];
    if (product_fits(rest, divisor))
      assume(scale > 0 ? dividend + rest * divisor : (rest + 1) * divisor - 1 - dividend);
  }
  if (atom.kind() == Kind::product && after.least > 0) {
    for (const Index& factor : atom.operands()) {
      if (interval(factor).least >= 0) assume(factor - 1);
    }
  }
}

void Facts::assume(const Index& index, const Range& range) {
  assume(index - range.begin);
  assume(range.end - 1 - index);
}

Interval Facts::interval(const Atom& atom) const {
  const auto operands = atom.operands();
  Interval result = operands.empty() ? Interval{.least = atom.is_dimension() ? 0 : -unbounded} : interval(operands[0]);
  for (std::size_t i = 1; i < operands.size(); ++i) {
    const Interval next = interval(operands[i]);
    switch (atom.kind()) {
      case Kind::div: result = quotient(result, next); break;
      case Kind::mod: result = remainder(result, next); break;
      case Kind::min: result = {std::min(result.least, next.least), std::min(result.most, next.most)}; break;
      case Kind::max: result = {std::max(result.least, next.least), std::max(result.most, next.most)}; break;
      default: result = result * next;
    }
  }
  if (const auto known = facts_.find(atom); known != facts_.end()) {
    const Interval& narrowed = known->second.back().interval;
    result = {std::max(result.least, narrowed.least), std::min(result.most, narrowed.most)};
  }
  return result;
}

Interval Facts::interval(const Index& index) const {
  Interval sum = rounded_outwards(index.constant(), index.constant());
  for (const auto& [atom, scale] : index.terms()) sum = sum + interval(atom) * Interval{scale, scale};
  return sum;
}

std::optional<std::int64_t> Facts::greatest(const Index& index) const {
  if (index.is_constant()) return index.constant();
  std::int64_t most = std::min(interval(index).most, interval(lift_extremes(index)).most);
  // Intervals miss that terms cancel, as in `(i + 8) / 7 - i / 7`, so search for a better bound that can be proved.
  const std::int64_t first_try = std::min<std::int64_t>(most - 1, 1 << 20);
  if (first_try >= 0 && proves(first_try - index)) {
    most = first_try;
    for (std::int64_t least = 0; least < most;) {
      const std::int64_t middle = (least + most) / 2;
      if (proves(middle - index))
        most = middle;
      else
        least = middle + 1;
    }
  }
  return most == unbounded ? std::nullopt : std::optional(most);
}

/// Reasoning goes only from an atom to earlier ones, so facts about later ones cannot change an answer.
Facts::Question Facts::ask(const Index& index) const {
  const std::uint64_t newest = index.terms().back().atom.age_rank();
  const auto last = std::find_if(history_.rbegin(), history_.rend(),
                                 [&](const Assumption& made) { return made.atom.age_rank() <= newest; });
  return {index, last == history_.rend() ? 0 : last->number};
}

bool Facts::proves(const Index& index) const {
  if (index.is_constant()) return index.constant() >= 0;
  if (const Interval bounds = interval(index); bounds.least >= 0 || bounds.most < 0) return bounds.least >= 0;
  const auto [entry, is_new] = proofs_.try_emplace(ask(index));
  int budget = 120;
  if (is_new) entry->second = proves(index, budget);
  return entry->second;
}

bool Facts::proves(const Index& goal, int& budget) const {
  if (goal.is_constant()) return goal.constant() >= 0;
  const Interval bounds = interval(goal);
  if (bounds.least >= 0) return true;
  if (bounds.most < 0 || --budget < 0) return false;

  const Index tight = tightened(goal);
  if (const Index::Term* term = find_minimum(tight)) {
    return std::ranges::all_of(term->atom.operands(), [&](const Index& operand) {
      return proves(with_term_as(tight, *term, operand), budget);
    });
  }
  const Atom& last = tight.terms().back().atom;
  if (last.kind() == Kind::product && proves_by_bounding(tight, *last.operands().back().as_atom(), budget)) return true;
  return proves_by_bounding(tight, last, budget);
}

bool Facts::proves_by_bounding(const Index& goal, const Atom& atom, int& budget) const {
  Index weight = coefficient_of(goal, atom);
  const bool from_below = proves(weight, budget);
  if (!from_below) weight = -weight;
  if (!from_below && !proves(weight, budget)) return false;
  return std::ranges::any_of(facts_bounding(atom, from_below, budget), [&](const Index& fact) {
    const Index scale = coefficient_of(fact, atom) * (from_below ? 1 : -1);
    // An integer is at least 0 if it is above -1, which gives `scale - 1` of slack.
    return product_fits(goal, scale) && product_fits(fact, weight) &&
           proves((goal + 1) * scale - 1 - fact * weight, budget);
  });
}

/// Inequalities in which `atom` has a coefficient that is surely positive, or surely negative; the likeliest first.
std::vector<Index> Facts::facts_bounding(const Atom& atom, bool from_below, int& budget) const {
  std::vector<Index> found;
  if (const auto known = facts_.find(atom); known != facts_.end()) {
    for (auto fact = known->second.rbegin(); fact != known->second.rend(); ++fact) {
      if ((fact->index.terms().back().scale > 0) == from_below) found.push_back(fact->index);
    }
  }
  const auto operands = atom.operands();
  if (atom.kind() == (from_below ? Kind::max : Kind::min)) {
    for (const Index& operand : operands) found.push_back(from_below ? atom - operand : operand - atom);
  }
  if (atom.is_division() && proves(operands[1] - 1, budget)) {
    const Index& divisor = operands[1];
    const Index left_over = operands[0] - operands[0] / divisor * divisor;
    if (atom.kind() == Kind::mod) {
      if (!from_below) found.push_back(divisor - 1 - atom);
      found.push_back(from_below ? atom - left_over : left_over - atom);
    } else if (coefficient_of(left_over, atom) == -divisor) {
      found.push_back(from_below ? divisor - 1 - left_over : left_over);
    }
  }
  const Interval bounds = interval(atom);
  if (const std::int64_t limit = from_below ? bounds.least : bounds.most; std::abs(limit) < unbounded / 2) {
    Index fact = from_below ? atom - Index(limit) : limit - Index(atom);
    if (std::ranges::find(found, fact) == found.end()) found.push_back(std::move(fact));
  }
  return found;
}

Index lift_extremes(const Index& index) {
  const auto is_extreme = [](const Index::Term& term) { return term.atom.is_extreme(); };
  // Each one that is lifted multiplies the size.
  if (std::ranges::count_if(index.terms(), is_extreme) > 3) return index;
  for (const Index::Term& term : index.terms()) {
    if (!is_extreme(term)) continue;
    std::vector<Index> cases;
    for (const Index& operand : term.atom.operands())
      cases.push_back(lift_extremes(with_term_as(index, term, operand)));
    return combine((term.atom.kind() == Kind::min) == (term.scale > 0) ? Kind::min : Kind::max, cases);
  }
  return index;
}

}  // namespace tenloom
