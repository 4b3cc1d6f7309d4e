#include "edsl/ops/sizes.hpp"

#include <vector>

#include "edsl/index/facts.hpp"

namespace tenloom {

bool is_surely_negative(const DimExpr& size) { return Facts().refutes(size.index()); }

DimExpr simplified(const DimExpr& size) { return DimExpr(Facts().simplify(lift_extremes(size.index()))); }

std::optional<DimExpr> exact_quotient(const DimExpr& dividend, const DimExpr& divisor) {
  if (divisor == 0) return std::nullopt;
  // The quotient, if there is one, is likely to be what multiplies one of the divisor's terms.
  std::vector<Index> guesses = {1};
  if (divisor.as_constant()) guesses.push_back(dividend.index() / divisor.index());
  for (const auto& [atom, scale] : divisor.index().terms()) {
    Index rest = dividend.index();
    for (const Atom& factor : atom.factors()) rest = coefficient_of(rest, factor);
    guesses.push_back(rest / scale);
  }
  for (const Index& guess : guesses) {
    if (guess * divisor.index() == dividend.index()) return DimExpr(guess);
  }
  return std::nullopt;
}

DimExpr steps_within(const DimExpr& distance, std::int64_t step) {
  return simplified(max((simplified(distance) + (step - 1)) / step, 0));
}

}  // namespace tenloom
