// The operations that can make a new atom. Each first takes out whatever is linear, whatever the variables' ranges.

#include <algorithm>
#include <numeric>

#include "edsl/index/index.hpp"
#include "edsl/index/integers.hpp"

namespace tenloom {
namespace {

using Kind = Atom::Kind;

Atom multiply(const Atom& a, const Atom& b) {
  std::vector<Index> factors;
  for (const Atom* side : {&a, &b}) {
    if (side->kind() == Kind::product)
      factors.insert(factors.end(), side->operands().begin(), side->operands().end());
    else
      factors.emplace_back(*side);
  }
  std::ranges::sort(factors);
  return Atom::make(Kind::product, std::move(factors));
}

/// A dividend as `divisor * whole + common * rest + left`, where `common` divides the divisor and exceeds `left`.
struct Dividend {
  Index whole;
  Index rest;
  std::int64_t common;
  std::int64_t left;

  Dividend(const Index& dividend, std::int64_t divisor)
      : whole(floor_div(dividend.constant(), divisor)), common(divisor) {
    for (const Index::Term& term : dividend.terms()) common = std::gcd(common, term.scale);
    const std::int64_t constant = floor_mod(dividend.constant(), divisor);
    rest = constant / common;
    left = constant % common;
    for (const auto& [atom, scale] : dividend.terms()) {
      if (scale % divisor == 0)
        whole.add(atom, scale / divisor);
      else
        rest.add(atom, scale / common);
    }
  }
};

/// The divisor of `atom`, if it is of kind `kind` and divides by a constant.
std::optional<std::int64_t> constant_divisor(const Atom& atom, Kind kind) {
  return atom.kind() == kind ? atom.operands()[1].as_constant() : std::nullopt;
}

Index divide(const Index& dividend, std::int64_t divisor) {
  const Dividend parts(dividend, divisor);
  const Index& rest = parts.rest;
  if (rest.is_constant()) return parts.whole;
  divisor /= parts.common;
  if (rest.terms().size() == 1 && rest.terms()[0].scale == 1) {
    const Atom& atom = rest.terms()[0].atom;
    if (const auto inner = constant_divisor(atom, Kind::div); inner && *inner <= (1LL << 40) / divisor) {
      return parts.whole + (atom.operands()[0] + rest.constant() * *inner) / (*inner * divisor);
    }
    if (const auto period = constant_divisor(atom, Kind::mod);
        period && *period % divisor == 0 && rest.constant() == 0) {
      return parts.whole + atom.operands()[0] / divisor % (*period / divisor);
    }
  }
  return parts.whole + Atom::make(Kind::div, {rest, divisor});
}

Index remainder(const Index& dividend, std::int64_t divisor) {
  const Dividend parts(dividend, divisor);
  if (parts.rest.is_constant()) return parts.left;
  divisor /= parts.common;
  for (const auto& [atom, scale] : parts.rest.terms()) {
    // With any other scale the dividend would grow, and the inner remainder may be all that keeps it from overflowing.
    const auto period = constant_divisor(atom, Kind::mod);
    if (period && *period % divisor == 0 && std::abs(scale) == 1 && parts.rest.terms().size() <= 2) {
      return (parts.rest + (atom.operands()[0] - atom) * scale) % divisor * parts.common + parts.left;
    }
  }
  return Index(Atom::make(Kind::mod, {parts.rest, divisor})) * parts.common + parts.left;
}

/// Adds `candidate` to the operands of a minimum or maximum, unless one differs from it by only a constant.
void add_candidate(Kind kind, const Index& candidate, std::vector<Index>& operands) {
  if (candidate.terms().size() == 1 && candidate.terms()[0].scale == 1 && candidate.terms()[0].atom.kind() == kind) {
    for (const Index& inner : candidate.terms()[0].atom.operands()) {
      add_candidate(kind, inner + candidate.constant(), operands);
    }
    return;
  }
  for (Index& operand : operands) {
    if (!std::ranges::equal(operand.terms(), candidate.terms())) continue;
    if ((candidate.constant() < operand.constant()) == (kind == Kind::min)) operand = candidate;
    return;
  }
  operands.push_back(candidate);
}

Index extreme(Kind kind, std::span<const Index> candidates) {
  std::vector<Index> operands;
  for (const Index& candidate : candidates) add_candidate(kind, candidate, operands);
  if (operands.size() == 1) return operands[0];
  std::ranges::sort(operands);
  return Atom::make(kind, std::move(operands));
}

}  // namespace

Index operator*(const Index& a, const Index& b) {
  Index result;
  result.add(a, b.constant());
  for (const Index::Term& right : b.terms()) {
    result.add(Index().add(right.atom, right.scale), a.constant());
    for (const Index::Term& left : a.terms())
      result.add(Index().add(multiply(left.atom, right.atom), left.scale), right.scale);
  }
  return result;
}

Index operator/(const Index& a, const Index& b) {
  if (a == 0 || b == 0) return 0;
  if (!b.is_constant()) return Atom::make(Kind::div, {a, b});
  return b.constant() < 0 ? -a / -b : divide(a, b.constant());
}

Index operator%(const Index& a, const Index& b) {
  if (a == 0 || b == 0) return 0;
  if (!b.is_constant()) return Atom::make(Kind::mod, {a, b});
  return b.constant() < 0 ? -(-a % -b) : remainder(a, b.constant());
}

Index ceil_div(const Index& a, const Index& b) { return (a + b - 1) / b; }
Index min(const Index& a, const Index& b) { return extreme(Kind::min, std::array{a, b}); }
Index max(const Index& a, const Index& b) { return extreme(Kind::max, std::array{a, b}); }

Index product(std::span<const Index> factors) {
  return std::accumulate(factors.begin(), factors.end(), Index(1), std::multiplies());
}

Index combine(Kind kind, std::span<const Index> operands) {
  switch (kind) {
    case Kind::div: return operands[0] / operands[1];
    case Kind::mod: return operands[0] % operands[1];
    case Kind::min:
    case Kind::max: return extreme(kind, operands);
    default: return product(operands);
  }
}

}  // namespace tenloom
