#pragma once

#include <tenloom/schedules/module.hpp>

#include "codegen/loops.hpp"
#include "edsl/index/facts.hpp"
#include "schedules/plan.hpp"

namespace tenloom::loops {

/// A program on its way through the passes.
struct Lowered {
  Program program;
  Facts facts;  ///< What holds of the named dimensions in any call that gets past its checks.
  /// The stage that each call in the entry computes; none for the copy of an output.
  std::vector<std::optional<int>> roots;
  /// If intents are stated, those of the stages that have become constants.
  std::vector<std::shared_ptr<const Intent>> packed;
};

/// Whether the stores of stages that only move data say what they are meant to do, for the proofs.
enum class Intents : std::uint8_t { omitted, stated };

/// The loops that a schedule asks for: one procedure for each stage at the root, and the entry that invokes them. Until
/// parallel loops are outlined, procedures list no parameters but the entry's.
Lowered lower(const Plan& plan, const Target& target, Intents intents = Intents::omitted);

}  // namespace tenloom::loops
