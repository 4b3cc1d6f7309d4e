#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "edsl/index/index.hpp"

namespace tenloom {

/// Constant bounds, both included. `unbounded` and its negation stand for infinities.
struct Interval {
  static constexpr std::int64_t unbounded = INT64_MAX;
  std::int64_t least = -unbounded;
  std::int64_t most = unbounded;
};

/// What is known at one place in a program, as inequalities `index >= 0`. All answers are sound, and none is complete.
/// Reasoning works best when variables were made in the order in which their scopes nest. It remembers its answers, so
/// each thread needs a copy of its own.
class Facts {
 public:
  /// Forgets, as it ends, what was assumed during its life.
  class Scope {
   public:
    explicit Scope(Facts& facts) : facts_(facts), size_(facts.history_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Facts& facts_;
    std::size_t size_;
  };

  /// Takes it as given that `index >= 0`, or that `index` lies in `range`.
  void assume(const Index& index);
  void assume(const Index& index, const Range& range);

  /// Whether `index >= 0`, or `index < 0`, for certain.
  bool proves(const Index& index) const;
  bool refutes(const Index& index) const { return proves(-index - 1); }

  /// Bounds that are quick to find: each term is bounded by itself.
  Interval interval(const Index& index) const;
  Interval interval(const Atom& atom) const;
  /// A constant that `index` never exceeds, found with more effort.
  std::optional<std::int64_t> greatest(const Index& index) const;

  /// An index with the same value wherever the facts hold.
  Index simplify(const Index& index) const;

 private:
  struct Fact {
    Index index;
    Interval interval;  ///< Of the fact's last atom, given this fact and the earlier ones.
  };

  struct Assumption {
    Atom atom;
    std::uint64_t number;  ///< No other has had it.
  };

  /// A question, with the number of the last assumption that could bear on it.
  using Question = std::pair<Index, std::uint64_t>;
  struct Hash {
    std::size_t operator()(const Question& question) const { return question.first.hash() + question.second; }
  };

  Question ask(const Index& index) const;
  Index simplify_afresh(const Atom& atom) const;
  bool proves(const Index& goal, int& budget) const;
  bool proves_by_bounding(const Index& goal, const Atom& atom, int& budget) const;
  std::vector<Index> facts_bounding(const Atom& atom, bool from_below, int& budget) const;

  std::unordered_map<Atom, std::vector<Fact>> facts_;  ///< By their last atom.
  std::vector<Assumption> history_;
  std::uint64_t assumptions_made_ = 0;
  mutable std::unordered_map<Question, bool, Hash> proofs_;
  mutable std::unordered_map<Question, Index, Hash> simplest_;
};

/// The same value with its minima and maxima outermost: `a + min(b, c)` becomes `min(a + b, a + c)`.
Index lift_extremes(const Index& index);

}  // namespace tenloom
