#include "codegen/proofs/polynomials.hpp"

#include <algorithm>

namespace tenloom::proofs {
namespace {

constexpr int most_steps = 32;

/// How many times `divisor` goes into `term`.
Index times(const Index::Term& term, const Index::Term& divisor) {
  std::vector<Atom> factors = term.atom.factors();
  for (const Atom& factor : divisor.atom.factors()) {
    const auto found = std::ranges::find(factors, factor);
    if (found == factors.end()) return 0;
    factors.erase(found);
  }
  return product(std::vector<Index>(factors.begin(), factors.end())) * (term.scale / divisor.scale);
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
      std::ranges::max(divisor.terms(), {}, [](const Index::Term& term) { return term.atom.factors().size(); });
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
