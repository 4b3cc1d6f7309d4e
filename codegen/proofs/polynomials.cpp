#include "codegen/proofs/polynomials.hpp"

#include <algorithm>

namespace tenloom::proofs {
namespace {

constexpr int most_steps = 32;

std::vector<Index> factors_of(const Atom& atom) {
  if (atom.kind() != Atom::Kind::product) return {atom};
  return {atom.operands().begin(), atom.operands().end()};
}

/// How many times `divisor` goes into `term`.
Index times(const Index::Term& term, const Index::Term& divisor) {
  std::vector<Index> factors = factors_of(term.atom);
  for (const Index& factor : factors_of(divisor.atom)) {
    const auto found = std::ranges::find(factors, factor);
    if (found == factors.end()) return 0;
    factors.erase(found);
  }
  return product(factors) * (term.scale / divisor.scale);
}

}  // namespace

Quotient divide(const Index& dividend, const Index& divisor) {
  Index quotient;
  if (divisor == 0) return {quotient, dividend};
  if (divisor.is_constant()) {
    quotient = dividend.constant() / divisor.constant();
    for (const auto& [atom, scale] : dividend.terms()) quotient.add(atom, scale / divisor.constant());
    return {quotient, dividend - quotient * divisor};
  }
  const Index::Term leading =
      std::ranges::max(divisor.terms(), {}, [](const Index::Term& term) { return factors_of(term.atom).size(); });
  Index remainder = dividend;
  for (int step = 0; step < most_steps; ++step) {
    Index more;
    for (const Index::Term& term : remainder.terms()) more += times(term, leading);
    if (more == 0) break;
    quotient += more;
    remainder -= more * divisor;
  }
  return {quotient, remainder};
}

}  // namespace tenloom::proofs
