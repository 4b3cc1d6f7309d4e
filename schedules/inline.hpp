#pragma once

#include <functional>
#include <span>
#include <vector>

#include "schedules/rewrite.hpp"

namespace tenloom {

/// A stage that is kept, with all that has been inlined into it so far.
struct Host {
  const Definition* definition = nullptr;
  std::size_t nodes = 0;
  bool has_reduction = false;
};

/// One element of a stage that a host reads, however many times.
struct Use {
  const Host* host;
  std::vector<Expr> indices;
  std::vector<Axis> loops;  ///< The axes over which the read is repeated: the host's, and those of reductions round it.
  bool speculative;
};

/// Whether to inline the stage at a position, given all its uses once its consumers have been inlined.
using InlinePolicy = std::function<bool(int position, std::span<const Use> uses)>;

/// Remakes the node `old` of a host from operands into which stages have been substituted.
using Join = Expr (*)(const Expr& old, std::vector<Expr> operands);

/// Substitutes stages, which come producers first, into the bodies of their consumers. Returns which were inlined.
/// The time is linear in the size of the result.
std::vector<bool> inline_stages(std::span<Definition> stages, const InlinePolicy& policy, Join join);

}  // namespace tenloom
