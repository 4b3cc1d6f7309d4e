#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "codegen/proofs/sets.hpp"
#include "edsl/conditions.hpp"

namespace tenloom::proofs {

/// A division by a size: the opaque atoms `dividend / divisor` and `dividend % divisor`.
struct Division {
  Index dividend;
  Index divisor;

  static std::optional<Division> of(const Atom& atom);
  Atom quotient() const { return Atom::make(Atom::Kind::div, {dividend, divisor}); }
  Atom remainder() const { return Atom::make(Atom::Kind::mod, {dividend, divisor}); }
  auto operator<=>(const Division&) const = default;
};

/// What is true besides the conditions in a set: what variables that come from data can be, which sizes a call refuses,
/// and lemmas about opaque atoms. It is brought in only as far as a question needs.
class Theory {
 public:
  explicit Theory(Solver& solver) : solver_(solver) {}

  /// Some value of `var` must meet the definition, whatever the older variables are.
  void define(const Var& var, const Set& definition) { definitions_.emplace(var, definition); }
  Set definition_of(const Atom& atom) const { return is_defined(atom) ? definitions_.at(atom) : solver_.everything(); }
  bool is_defined(const Atom& atom) const { return definitions_.contains(atom); }
  /// Says that `var` is an element of an input, and so can really be anything. Two such may be the same element.
  void mark_as_input(const Var& var) { inputs_.insert(var); }
  bool is_input(const Atom& atom) const { return inputs_.contains(atom); }
  /// At least one of `any_of` is at least 0.
  void require(const std::vector<Index>& any_of) { requirements_.push_back(any_of); }
  /// Hints that the sizes in `limit` bound `var`. Hints only suggest lemmas, so a wrong one does no harm.
  void hint(const Var& var, const Index& limit);
  /// The same for the variables of a quotient that stays below `limit`.
  void hint_quotient(const Index& index, const Index& limit);

  /// A part of `set` that could not be ruled out, if there is one.
  std::optional<Set> possible(const Set& set);
  bool proves(const Set& given, const Index& goal) { return !possible(given & solver_.holds(-goal - 1)); }

  /// `set` with the definitions of its variables, and of theirs.
  Set with_definitions(Set set) const;
  /// Sizes that a quotient may well stay below.
  std::set<Index> likely_limits(const Division& division) const;

 private:
  /// If all the premises are at least 0, so are the conclusions.
  struct Lemma {
    Conjunction premises;
    Conjunction conclusions;
  };

  std::optional<Set> search(const Set& set, std::set<Atom> unfolded);
  std::optional<Set> deduce(Set set);
  std::optional<Set> meet_requirements(const Set& set, std::size_t first);
  std::set<Index> likely_limits(const Index& index) const;
  std::vector<Lemma> lemmas_for(const std::vector<Atom>& atoms) const;
  void add_lemmas(const Division& division, std::vector<Lemma>& lemmas) const;
  void add_product_lemmas(const Atom& whole, std::vector<Lemma>& lemmas) const;

  Solver& solver_;
  std::unordered_map<Atom, Set> definitions_;
  std::set<Atom> inputs_;
  std::vector<std::vector<Index>> requirements_;
  std::unordered_map<Atom, std::set<Index>> hints_;
};

}  // namespace tenloom::proofs
