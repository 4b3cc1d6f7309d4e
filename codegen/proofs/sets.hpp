#pragma once

// Sets of integer points, over isl, which no other file sees.

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "edsl/index/index.hpp"

struct isl_ctx;
struct isl_set;

namespace tenloom::proofs {

class Solver;

/// Whether isl cannot express an atom: a product, or a division by what is not a constant.
bool is_opaque(const Atom& atom);

/// A value for each of some atoms.
struct Valuation {
  std::map<Atom, std::int64_t> values;

  /// Atoms with no value count as 0.
  std::int64_t operator()(const Index& index) const;
};

/// A condition on some atoms, seen as the set of their values that meet it. Those atoms are variables or opaque, and an
/// opaque one is taken to be as free as a variable. Any operation may throw OutOfBudget.
class Set {
 public:
  Set operator&(const Set& other) const;
  Set operator|(const Set& other) const;
  Set operator-(const Set& other) const;
  Set operator!() const;

  bool is_empty() const;
  /// The atoms that it constrains, in their order.
  std::vector<Atom> atoms() const;
  /// Convex sets whose union this is.
  std::vector<Set> cases() const;
  /// One of its points. It must have some.
  Valuation sample() const;

  /// Where some values of `atoms` meet the condition.
  Set for_some(std::span<const Atom> atoms) const;
  Set renamed(const Atom& atom, const Atom& unused) const;
  /// The same set, in a form that is cheaper to subtract.
  Set tidied() const;

  /// Whether nothing that went into it was approximate, so that each of its points can really occur.
  bool is_exact() const { return is_exact_; }
  Set approximate() const;

 private:
  friend class Solver;
  Set(Solver& solver, isl_set* set, bool is_exact);
  isl_set* copy() const;

  Solver* solver_;
  std::shared_ptr<isl_set> set_;
  bool is_exact_;
};

struct OutOfBudget : std::exception {};

/// Makes sets, and must outlive them. It belongs to one thread at a time.
class Solver {
 public:
  /// `budget` is how many of isl's elementary operations one question may take.
  explicit Solver(std::int64_t budget);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// Renews the budget.
  void start_question();

  Set everything();
  Set nothing();
  /// Where `index >= 0`, or where all of `indices` are.
  Set holds(const Index& index);
  Set holds(std::span<const Index> indices);
  Set equal(const Index& a, const Index& b);
  Set within(const Index& index, const Range& range);

 private:
  friend class Set;
  class Translation;
  void require_no_error() const;

  std::shared_ptr<isl_ctx> context_;
  /// isl knows each atom by the address of its entry here.
  std::unordered_map<Atom, Atom> atoms_;
  std::unordered_map<Index, Set> inequalities_;
};

}  // namespace tenloom::proofs
