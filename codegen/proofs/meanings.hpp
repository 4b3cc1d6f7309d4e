#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "codegen/proofs/steps.hpp"
#include "codegen/proofs/theory.hpp"

namespace tenloom::proofs {

/// What the values of the loop IR come to, lane by lane. An integer that cannot be written as an index becomes a new
/// variable, with what is known of it in the theory. It must be asked about a value while that is in scope.
class Meanings {
 public:
  Meanings(Solver& solver, Theory& theory) : solver_(solver), theory_(theory) {}

  /// `computation` has the trace's own variables. It stands at `step`, which for a load is the access.
  void define(loops::Value value, loops::Computation computation, const Step& step);
  /// Says that `value` is lane `lane` of `source`.
  void forward(loops::Value value, loops::Value source, const Index& lane);

  Index number(loops::Value value, const Index& lane);
  Set truth(loops::Value value, const Index& lane);
  /// What a scalar is a copy of, seen through `select`, and if it `is_bool`, through its conversions to and from
  /// memory.
  std::vector<Source> sources(loops::Value value, bool is_bool);

 private:
  struct Lane {
    loops::Value vector;
    Index lane;
  };

  struct Entry {
    loops::Computation computation;
    const Step* step;
    std::optional<Lane> forwarded;
    std::map<Index, Index> numbers;  ///< By lane.
    std::map<Index, Set> truths;
  };

  std::optional<Lane> origin(const Entry& entry, const Index& lane) const;
  std::optional<std::int64_t> constant(loops::Value value) const;
  Index find_number(const Entry& entry, DType type, const Index& lane);
  Index apply(const loops::Apply& apply, DType type, const Step& step, const Index& lane);
  Set find_truth(const Entry& entry, loops::Type type, const Index& lane);
  Set compare(const loops::Apply& apply, const Index& lane);
  Set any_lane(loops::Value mask);
  Var defined(const std::function<Set(const Index&)>& definition);
  Var unknown(DType type, const std::function<Set(const Index&)>& definition);
  Index unknown(DType type);
  Set unknown_truth() { return solver_.holds(unknown(u8) - 1); }

  Solver& solver_;
  Theory& theory_;
  std::unordered_map<int, Entry> entries_;
  int depth_ = 0;
};

}  // namespace tenloom::proofs
