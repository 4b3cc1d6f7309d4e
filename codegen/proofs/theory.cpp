#include "codegen/proofs/theory.hpp"

#include <algorithm>

#include "codegen/proofs/polynomials.hpp"

namespace tenloom::proofs {
namespace {

/// The opaque atoms among `atoms` and inside them, inner ones first.
std::set<Atom> opaque_atoms_in(const std::vector<Atom>& atoms) {
  std::set<Atom> opaque;
  for (const Atom& outer : atoms) {
    for_each_atom(outer, [&](const Atom& atom) {
      if (is_opaque(atom)) opaque.insert(atom);
    });
  }
  return opaque;
}

}  // namespace

std::optional<Division> Division::of(const Atom& atom) {
  if (!is_opaque(atom) || atom.kind() == Atom::Kind::product) return std::nullopt;
  return Division{atom.operands()[0], atom.operands()[1]};
}

void Theory::hint_quotient(const Index& index, const Index& limit) {
  for (const auto& [atom, scale] : index.terms()) {
    if (atom.kind() == Atom::Kind::div)
      hint_quotient(atom.operands()[0], limit * atom.operands()[1]);
    else if (atom.depth() == 0 && atom.varies())
      hints_[atom].insert(limit);
  }
}

void Theory::hint(const Var& var, const Index& limit) {
  Index sizes = limit.constant();
  for (const auto& [atom, scale] : limit.terms()) {
    if (!atom.varies()) sizes.add(atom, scale);
    if (is_opaque(atom)) continue;
    for (const Index& operand : atom.operands()) hint(var, operand);
  }
  if (!sizes.is_constant() || limit.is_constant()) hints_[var].insert(sizes);
}

std::set<Index> Theory::likely_limits(const Index& index) const {
  std::set<Index> limits;
  for (const auto& [atom, scale] : index.terms()) {
    const std::span<const Index> operands = atom.operands();
    if (const auto hinted = hints_.find(atom); hinted != hints_.end()) {
      limits.insert(hinted->second.begin(), hinted->second.end());
    } else if (!atom.varies()) {
      continue;
    } else if (atom.kind() == Atom::Kind::mod) {
      limits.insert(operands[1]);
    } else if (atom.kind() == Atom::Kind::div) {
      limits.merge(likely_limits(Division{operands[0], operands[1]}));
    } else if (atom.kind() == Atom::Kind::product) {
      const Index& factor = *std::ranges::find_if(operands, &Index::varies);
      for (const Index& limit : likely_limits(factor)) limits.insert(limit * divide(index, factor).quotient);
    } else {
      for (const Index& operand : operands) limits.merge(likely_limits(operand));
    }
  }
  return limits;
}

std::set<Index> Theory::likely_limits(const Division& division) const {
  std::set<Index> limits;
  for (const Index& limit : likely_limits(division.dividend)) limits.insert(divide(limit, division.divisor).quotient);
  limits.erase(0);
  return limits;
}

void Theory::add_lemmas(const Division& division, std::vector<Lemma>& lemmas) const {
  const auto& [a, d] = division;
  const Index q = division.quotient();
  const Index r = division.remainder();
  for (const Index& limit : likely_limits(division))  // 0 <= a < limit * d, so q < limit.
    lemmas.push_back({{a, d, limit * d - 1 - a}, {d - 1, limit - 1 - q}});
  lemmas.push_back({{d}, {r}});                        // d >= 0, so r >= 0.
  lemmas.push_back({{d - 1}, {d - 1 - r}});            // d > 0, so r < d.
  lemmas.push_back({{d, a}, {q, a - q - r}});          // d, a >= 0, so 0 <= q <= a - r.
  lemmas.push_back({{d - 1, a - d}, {q - 1}});         // a >= d > 0, so q > 0.
  lemmas.push_back({{a, d - 1 - a}, {-q, r - a}});     // 0 <= a < d, so q = 0 and r = a.
  lemmas.push_back({{d - 1, 1 - d}, {q - a, a - q}});  // d = 1, so q = a.
  lemmas.push_back({{d, -d}, {q, -q, r, -r}});         // d = 0, so q = r = 0.
}

void Theory::add_product_lemmas(const Atom& whole, std::vector<Lemma>& lemmas) const {
  const Index p = whole;
  for (const Index& f : whole.operands()) {
    const Index rest = divide(p, f).quotient;
    lemmas.push_back({{f, rest}, {p}});                        // f, rest >= 0, so p >= 0.
    lemmas.push_back({{f - 1, rest}, {p - rest}});             // f > 0 and rest >= 0, so p >= rest.
    lemmas.push_back({{f, p - 1}, {f - 1, rest - 1}});         // f >= 0 and p > 0, so f, rest > 0.
    lemmas.push_back({{f - 1, 1 - f}, {p - rest, rest - p}});  // f = 1, so p = rest.
    // f < limit and rest >= 0, so p <= (limit - 1) * rest.
    for (const Index& limit : likely_limits(f)) lemmas.push_back({{limit - 1 - f, rest}, {(limit - 1) * rest - p}});
  }
}

std::vector<Theory::Lemma> Theory::lemmas_for(const std::vector<Atom>& atoms) const {
  std::vector<Lemma> lemmas;
  for (const std::vector<Index>& any_of : requirements_) {
    if (std::ranges::none_of(atoms, [&](const Atom& atom) { return mentions(any_of[0], atom); })) continue;
    Lemma& lemma = lemmas.emplace_back(Lemma{{}, {any_of[0]}});
    for (const Index& other : std::span(any_of).subspan(1)) lemma.premises.push_back(-other - 1);
  }
  std::vector<Division> divisions;
  for (const Atom& atom : opaque_atoms_in(atoms)) {
    const std::optional<Division> division = Division::of(atom);
    if (!division) add_product_lemmas(atom, lemmas);
    if (!division || std::ranges::count(divisions, *division) != 0) continue;
    add_lemmas(*division, lemmas);
    for (const Division& other : divisions) {
      if (other.divisor != division->divisor) continue;
      // Quotients rise with their dividends; and where they are equal, the remainders differ as the dividends do.
      const Index positive = other.divisor - 1;
      const Index a = division->dividend - other.dividend;
      const Index q = division->quotient() - Index(other.quotient());
      const Index r = division->remainder() - Index(other.remainder());
      lemmas.insert(lemmas.end(), {{{positive, a}, {q}}, {{positive, -a}, {-q}}, {{positive, q, -q}, {r - a, a - r}}});
    }
    divisions.push_back(*division);
  }
  return lemmas;
}

/// Draws each conclusion whose premises hold throughout the set. That keeps a convex set convex.
std::optional<Set> Theory::deduce(Set set) {
  std::vector<Lemma> lemmas = lemmas_for(set.atoms());
  for (bool has_learnt = !lemmas.empty(); std::exchange(has_learnt, false);) {
    for (auto lemma = lemmas.begin(); lemma != lemmas.end();) {
      std::erase_if(lemma->premises,
                    [&](const Index& premise) { return (set & solver_.holds(-premise - 1)).is_empty(); });
      if (!lemma->premises.empty()) {
        ++lemma;
        continue;
      }
      set = set & solver_.holds(lemma->conclusions);
      if (set.is_empty()) return std::nullopt;
      has_learnt = true;
      lemma = lemmas.erase(lemma);
    }
  }
  return meet_requirements(set, 0);
}

std::optional<Set> Theory::meet_requirements(const Set& set, std::size_t first) {
  if (first == requirements_.size()) return set;
  for (const Index& choice : requirements_[first]) {
    const Set chosen = set & solver_.holds(choice);
    if (std::optional<Set> found = chosen.is_empty() ? std::nullopt : meet_requirements(chosen, first + 1))
      return found;
  }
  return std::nullopt;
}

std::optional<Set> Theory::search(const Set& set, std::set<Atom> unfolded) {
  const std::vector<Atom> atoms = definitions_.empty() ? std::vector<Atom>() : set.atoms();
  const auto is_folded = [&](const Atom& atom) { return is_defined(atom) && !unfolded.contains(atom); };
  const auto newest = std::ranges::find_if(atoms.rbegin(), atoms.rend(), is_folded);
  if (newest != atoms.rend()) unfolded.insert(*newest);
  for (const Set& part : set.cases()) {
    if (part.is_empty()) continue;
    if (std::optional<Set> found =
            newest == atoms.rend() ? deduce(part) : search(part & definitions_.at(*newest), unfolded))
      return found;
  }
  return std::nullopt;
}

std::optional<Set> Theory::possible(const Set& set) { return search(set, {}); }

Set Theory::with_definitions(Set set) const {
  std::set<Atom> unfolded;
  for (bool has_grown = !definitions_.empty(); std::exchange(has_grown, false);) {
    for (const Atom& atom : set.atoms()) {
      if (!is_defined(atom) || !unfolded.insert(atom).second) continue;
      set = set & definitions_.at(atom);
      has_grown = true;
    }
  }
  return set;
}

}  // namespace tenloom::proofs
