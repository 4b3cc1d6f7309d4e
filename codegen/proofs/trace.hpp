#pragma once

#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include <tenloom/runtime/kernel.hpp>

#include "codegen/proofs/meanings.hpp"
#include "codegen/proofs/steps.hpp"
#include "codegen/proofs/theory.hpp"

namespace tenloom::proofs {

/// What a proof may take for granted, and what it may spend.
struct Premises {
  std::vector<SizeCondition> conditions;  ///< Those that a call tests before it does anything.
  std::vector<DimensionValue> sizes;      ///< The named dimensions that are fixed.
  std::int64_t budget;
};

/// The steps of one procedure of a program, and of those that it invokes, before parallel loops are outlined. Each loop
/// has a variable of its own, and a call of the tile or the packer has become its footprint.
class Trace {
 public:
  Trace(const loops::Program& program, const loops::Procedure& procedure, const Premises& premises, bool finds_sources);

  const loops::Program& program() const { return program_; }
  const Step& root() const { return steps_.front(); }
  /// The steps that touch memory, in the order of the text.
  const std::vector<const Step*>& touches() const { return touches_; }
  Solver& solver() { return solver_; }
  Theory& theory() { return theory_; }

  /// An index of the program, in the trace's terms.
  Index operator()(const Index& index) const;
  /// A buffer of rank 0 counts as one of one element.
  std::vector<Index> extents_of(const loops::Buffer& buffer) const;

 private:
  Step& add(Step& parent, const Set& condition);
  void follow(std::span<const loops::Statement> body, Step& step);
  void follow(const loops::Define& define, Step& step);
  void follow(const loops::For& loop, Step& step);
  void follow(const loops::If& branch, Step& step);
  void follow(const loops::Store& store, Step& step);
  Step& touch(const loops::Access& access, int lanes, bool writes, Step& step);
  void bind(const loops::Let& let);
  void count_writers(const loops::Body& body);
  void keep_last_iteration(const Step& loop, const Index& last);

  const loops::Program& program_;
  bool finds_sources_;
  Solver solver_;
  Theory theory_{solver_};
  Meanings meanings_{solver_, theory_};
  std::deque<Step> steps_;
  std::vector<const Step*> touches_;
  std::unordered_map<Atom, Index> variables_;
  Var lane_{"lane"};

  /// A buffer that one statement alone writes, whole, holds that statement's value from then on.
  std::unordered_map<loops::Buffer, int> writers_;
  struct Contents {
    loops::Value value;
    const Step* scope;  ///< Whose later steps see it.
  };
  std::unordered_map<loops::Buffer, Contents> contents_;
  int made_values_ = 0;  ///< They have negative ids, as none of the program's do.
  /// For a loop that is left early, the iteration in which that happens.
  std::unordered_map<const Step*, Var> last_iterations_;
};

}  // namespace tenloom::proofs
