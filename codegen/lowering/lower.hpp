#pragma once

#include <tenloom/schedules/module.hpp>

#include "codegen/loops.hpp"
#include "edsl/index/facts.hpp"

namespace tenloom::loops {

/// A program on its way through the passes.
struct Lowered {
  Program program;
  Facts facts;  ///< What holds of the named dimensions in any call that gets past its checks.
  /// The stage that each call in the entry computes; none for the copy of an output.
  std::vector<std::optional<int>> roots;
};

/// The loops that a schedule, or else the automatic one, asks for: one procedure for each stage at the root, and the
/// entry that invokes them. Until parallel loops are outlined, procedures list no parameters but the entry's.
Lowered lower(const tenloom::Program& source, const Target& target);

/// Its two halves: a legal schedule of every stage, and the loops for one.
Schedule whole_schedule(const tenloom::Program& source, const Target& target);
Lowered lower(const Plan& plan, const Target& target);

}  // namespace tenloom::loops
