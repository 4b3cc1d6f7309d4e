// Each quotient and remainder becomes a pair of unknowns, which leaves linear equations. Those are solved one at a
// time: by digits where the terms cannot overlap, and otherwise for the longest axis. What is left unknown is summed.

#include "edsl/gradients/invert.hpp"

#include <algorithm>
#include <cmath>

#include "edsl/axes.hpp"
#include "edsl/index/bounds.hpp"

namespace tenloom::gradients {
namespace {

constexpr std::size_t most_cuts = 3;
constexpr double most_idle_terms = 16;

/// A variable from 0 up to its extent.
struct Unknown {
  Var var;
  Index extent;
  bool is_checked = true;  ///< Whether its range says anything that the others' do not.
};

struct Term {
  Unknown unknown;
  Index scale;
};

class Solver {
 public:
  /// Bit `k` of `groups` says which phases of the `k`th cut axis to solve for: those with a tap more, or the others.
  Solver(std::span<const Axis> domain, std::vector<Axis> element, Cutting cutting, unsigned groups)
      : targets_(std::move(element)), facts_(facts_inside(targets_)), cutting_(cutting), groups_(groups) {
    result_.axes = targets_;
    for (const Axis& axis : targets_) result_.place.emplace_back(axis->var);
    for (const Axis& axis : domain) {
      const Index extent = axis->range.extent();
      result_.point.push_back(extent == 1 ? axis->range.begin : axis->range.begin + add_unknown(axis.name(), extent));
      values_.emplace(axis->var, result_.point.back());
    }
  }

  std::optional<Inverse> solve(std::span<const Index> indices) {
    for (const Index& index : indices) {
      const auto in_unknowns = [&](const Atom& atom) {
        return values_.contains(atom) ? std::optional(values_.at(atom)) : std::nullopt;
      };
      equations_.push_back(facts_.simplify(substitute(index, in_unknowns)) - targets_[equations_.size()]->var);
    }
    while (const std::optional<Atom> division = find_division()) {
      if (!name_division(*division, indices.size())) return std::nullopt;
    }
    while (!equations_.empty()) {
      const auto next =
          std::ranges::min_element(equations_, {}, [&](const Index& equation) { return unknowns_in(equation).size(); });
      std::iter_swap(next, equations_.end() - 1);
      if (!advance()) return std::nullopt;
    }
    while (!unknowns_.empty()) sum_over(unknowns_[0]);
    place_phases();
    return std::move(result_);
  }

  std::size_t cuts() const { return phases_.size(); }
  /// Whether the phases that were asked for exist, and are read.
  bool is_reached() const { return is_reached_; }

 private:
  Index add_unknown(const std::string& name, const Index& extent, bool is_checked = true) {
    const Var var = unknowns_.emplace_back(Unknown{Var(name), extent, is_checked}).var;
    facts_.assume(var, {0, extent});
    return var;
  }

  std::vector<Unknown> unknowns_in(const Index& index) const {
    std::vector<Unknown> found = unknowns_;
    std::erase_if(found, [&](const Unknown& unknown) { return !mentions(index, unknown.var); });
    return found;
  }

  void replace(const Atom& atom, const Index& value) {
    for (std::vector<Index>* indices : {&equations_, &result_.point, &result_.conditions}) {
      for (Index& index : *indices) index = substitute(index, atom, value);
    }
  }

  void settle(const Unknown& unknown, const Index& value, bool is_checked = true) {
    const auto [var, extent, has_own_range] = unknown;
    if (is_checked && has_own_range) result_.conditions.insert(result_.conditions.end(), {value, extent - 1 - value});
    std::erase_if(unknowns_, [&](const Unknown& other) { return other.var == var; });
    replace(var, value);
  }

  void reverse(const Unknown& unknown) {
    settle(unknown, unknown.extent - 1 - add_unknown(unknown.var.name(), unknown.extent, unknown.is_checked), false);
  }

  void sum_over(const Unknown& unknown) {
    if (unknown.extent == 1) return settle(unknown, 0, false);
    // An extent was worked out for a domain that is not empty, and may otherwise be negative.
    const Index extent = unknown.is_checked ? unknown.extent : Facts().simplify(max(unknown.extent, 0));
    const Axis& axis = result_.summed.emplace_back(make_axis(unknown.var.name(), {0, extent}, true));
    facts_.assume(axis->var, axis->range);
    settle(unknown, axis->var, false);
  }

  /// An innermost quotient or remainder, and of those the one with the least divisor, of which others may be multiples.
  std::optional<Atom> find_division() const {
    std::optional<Atom> best;
    const auto rank = [](const Atom& atom) { return std::pair(atom.depth(), estimate(atom.operands()[1], HUGE_VAL)); };
    for (const Index& equation : equations_) {
      for_each_atom(equation, [&](const Atom& atom) {
        if (atom.is_division() && atom.varies() && (!best || rank(atom) < rank(*best))) best = atom;
      });
    }
    return best;
  }

  /// Adds the equation `dividend = divisor * quotient + remainder`, and uses it in the first `count` equations.
  bool name_division(const Atom& division, std::size_t count) {
    const Index& dividend = division.operands()[0];
    const Index& divisor = division.operands()[1];
    std::vector<Sweep> sweeps;
    for (const Unknown& unknown : unknowns_) sweeps.push_back({unknown.var, {0, unknown.extent}});
    const std::optional<Index> least = lower_bound(dividend, sweeps, facts_);
    const std::optional<Index> most = upper_bound(dividend, sweeps, facts_);
    if (divisor.varies() || !facts_.proves(divisor - 1) || !least || !most) return false;

    const std::vector<Unknown> parts = unknowns_in(dividend);
    const std::string& name = parts.back().var.name();
    const Index quotient = *least / divisor + add_unknown(name + "o", *most / divisor - *least / divisor + 1, false);
    const Index remainder = add_unknown(name + "i", divisor);
    const Index zero = dividend - divisor * quotient - remainder;
    replace(Atom::make(Atom::Kind::div, {dividend, divisor}), quotient);
    replace(Atom::make(Atom::Kind::mod, {dividend, divisor}), remainder);
    const auto unit = std::ranges::find(parts, 1, [&](const Unknown& part) { return stride_of(dividend, part.var); });
    for (Index& equation : std::span(equations_).first(unit == parts.end() ? 0 : count))
      equation = facts_.simplify(substitute(equation, unit->var, unit->var - zero));
    equations_.push_back(zero);
    return true;
  }

  /// Takes one step towards solving the last equation.
  bool advance() {
    const Index& equation = equations_.back();
    for (const Unknown& unknown : unknowns_in(equation)) {
      if (facts_.refutes(stride_of(equation, unknown.var).value_or(0))) reverse(unknown);
    }
    std::vector<Term> terms;
    Index total = -equation;
    for (const Unknown& unknown : unknowns_in(equation)) {
      const std::optional<Index> scale = stride_of(equation, unknown.var);
      if (!scale || scale->varies() || !facts_.proves(*scale - 1)) return false;
      terms.push_back({unknown, *scale});
      total += *scale * unknown.var;
    }
    if (terms.empty()) {
      result_.conditions.insert(result_.conditions.end(), {total, -total});
      equations_.pop_back();
      return true;
    }
    return cut_window(terms, total) || take_digit(terms, total) || undo_overlap(terms);
  }

  /// Solves for a term whose step is more than all the others can add up to.
  bool take_digit(std::span<const Term> terms, const Index& total) {
    Index reach;
    for (const auto& [unknown, scale] : terms) reach += scale * (unknown.extent - 1);
    for (const auto& [unknown, scale] : terms) {
      if (!facts_.proves(scale - 1 - (reach - scale * (unknown.extent - 1)))) continue;
      equations_.back() += total - scale * unknown.var - total % scale;
      settle(unknown, total / scale);
      return true;
    }
    return false;
  }

  /// Solves for the longest of terms that overlap, or else sums over one of the others, unless most of a long sum
  /// would find nothing.
  bool undo_overlap(std::span<const Term> terms) {
    const Term& longest = *std::ranges::max_element(terms, {}, [](const Term& term) {
      return std::pair(estimate(term.unknown.extent, HUGE_VAL), term.scale == 1);
    });
    if (longest.scale != 1) {
      const Unknown& other = terms[&longest == terms.data() ? 1 : 0].unknown;
      if (std::min(estimate(longest.scale, HUGE_VAL), estimate(other.extent, HUGE_VAL)) > most_idle_terms) return false;
      sum_over(other);
      return true;
    }
    // The taps then run the same way as the positions, as a window's do.
    for (const Term& term : terms) {
      if (&term != &longest) reverse(term.unknown);
    }
    settle(longest.unknown, longest.unknown.var - equations_.back());
    return true;
  }

  /// Solves `stride * position + tap = element + shift` for one group of the element's phases.
  bool cut_window(std::span<const Term> terms, const Index& total) {
    const auto target =
        std::ranges::find_if(targets_, [&](const Axis& axis) { return (total - axis->var).is_constant(); });
    const auto strided = std::ranges::find_if(terms, [](const Term& term) { return term.scale != 1; });
    const auto tap = std::ranges::find(terms, 1, &Term::scale);
    const Index window = tap == terms.end() ? 1 : tap->unknown.extent;
    if (target == targets_.end() || strided == terms.end() || terms.size() != (tap == terms.end() ? 1 : 2) ||
        !strided->scale.is_constant() || !window.is_constant() || phases_.size() == most_cuts) {
      return false;
    }
    const std::int64_t stride = strided->scale.constant();
    if (cutting_ == Cutting::if_windows_overlap && window.constant() <= stride) return false;

    const bool has_extra_tap = (groups_ >> phases_.size() & 1U) != 0;
    const std::int64_t boundary = window.constant() % stride;
    const std::int64_t taps = window.constant() / stride + (has_extra_tap ? 1 : 0);
    const Range phases = has_extra_tap ? Range{0, boundary} : Range{boundary, stride};
    is_reached_ &= taps > 0 && phases.extent() != 0;
    const auto [position, phase] =
        cut(target - targets_.begin(), total.constant(), stride, is_reached_ ? phases : Range{0, 1});
    equations_.pop_back();
    const Index back = taps <= 1 ? 0 : taps - 1 - add_unknown(tap->unknown.var.name(), taps, false);
    if (tap != terms.end()) settle(tap->unknown, back * stride + phase);
    settle(strided->unknown, position - back);
    return true;
  }

  /// Replaces an axis of the element by two, and gives the quotient and the remainder of it plus `shift`.
  std::pair<Index, Index> cut(std::ptrdiff_t at, const Index& shift, std::int64_t stride, const Range& phases) {
    const Axis& target = targets_[at];
    const Index shifted = target->var + shift % stride;
    const Axis position = make_axis(target.name(), {0, ceil_div(target->range.end + shift % stride, stride)}, false);
    const Axis phase = make_axis(target.name() + "_phase", {0, phases.extent()}, false);
    result_.axes[at] = position;
    result_.place[at] = shifted / stride;
    result_.covers.insert(result_.covers.end(), {shifted % stride - phases.begin, phases.end - 1 - shifted % stride});
    phases_.emplace_back(phase, phases.extent() == 1 ? 0 : shifted % stride - phases.begin);
    first_cut_ = std::min(first_cut_, at);
    for (const Axis& axis : {position, phase}) facts_.assume(axis->var, axis->range);
    replace(target->var, position->var * Index(stride) + phases.begin + phase->var - shift % stride);
    return {position->var + shift / stride, phases.begin + phase->var};
  }

  /// The phases go before the positions, where they can join the channels of a convolution.
  void place_phases() {
    result_.is_cut = !phases_.empty();
    for (const auto& [axis, value] : phases_) {
      result_.axes.insert(result_.axes.begin() + first_cut_, axis);
      result_.place.insert(result_.place.begin() + first_cut_, value);
    }
  }

  std::vector<Axis> targets_;
  Facts facts_;
  Cutting cutting_;
  unsigned groups_;
  bool is_reached_ = true;
  std::unordered_map<Atom, Index> values_;  ///< The domain's axes in terms of the first unknowns.
  std::vector<Unknown> unknowns_;
  std::vector<Index> equations_;  ///< Each is 0.
  std::vector<std::pair<Axis, Index>> phases_;
  std::ptrdiff_t first_cut_ = max_rank;
  Inverse result_;
};

}  // namespace

std::optional<std::vector<Inverse>> invert(std::span<const Axis> domain, std::span<const Index> indices,
                                           const std::vector<Axis>& element, Cutting cutting) {
  std::vector<Inverse> parts;
  for (unsigned groups = 0, count = 1; groups < count; ++groups) {
    Solver solver(domain, element, cutting, groups);
    std::optional<Inverse> part = solver.solve(indices);
    // The groups fit together only if each is cut along the same axes.
    if (!part || (groups > 0 && count != 1U << solver.cuts())) return std::nullopt;
    count = 1U << solver.cuts();
    if (solver.is_reached()) parts.push_back(std::move(*part));
  }
  return parts;
}

}  // namespace tenloom::gradients
