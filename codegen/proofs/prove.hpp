#pragma once

#include <vector>

#include <tenloom/codegen/check.hpp>

#include "codegen/lowering/lower.hpp"
#include "codegen/proofs/trace.hpp"

namespace tenloom::proofs {

/// A program at the two points where it is examined.
struct Subject {
  loops::Program lowered;  ///< With its intents.
  /// The same, peeled, unrolled and in vectors. Its arithmetic is not yet expanded, and so still says what it means.
  loops::Program vectorised;
  std::vector<std::shared_ptr<const loops::Intent>> packed;
};

Subject subject_of(const Plan& plan, const Target& target);

/// One answer for each property, in their order. None is `checked_at_run_time`.
std::vector<Answer> prove(const Subject& subject, const Premises& premises);

}  // namespace tenloom::proofs
