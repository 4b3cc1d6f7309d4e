#pragma once

#include <functional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include <tenloom/schedules/schedule.hpp>

#include "edsl/axes.hpp"
#include "runtime/target.hpp"
#include "schedules/automatic/groups.hpp"

namespace tenloom {

/// What the rewrite of each stage leaves to be done once the rewritten function exists.
struct Recipe {
  using Step = std::function<void(Schedule&)>;

  const Target& target;
  bool is_strict;                   ///< Whether algorithms that round differently are ruled out.
  std::int64_t constant_bytes = 0;  ///< Of the whole function.
  std::vector<Step> steps;
  Site site;       ///< Of the stage that is being planned,
  Chooser choose;  ///< and for it.
  /// The stages without reductions that are read in just one place.
  std::unordered_set<const TensorNode*> read_once;
  /// The stages that a user has laid out or inlined, which the runtime's kernels therefore cannot read.
  std::vector<TenExpr> irregular;
};

/// The most `f32` terms that may be added one after another, for the error to stay well under 1e-5.
inline constexpr std::int64_t longest_chain = 512;

/// Whether any read of `compute` is checked as it runs.
bool has_checks(const Compute& compute);
/// Whether `part` of a stage may be computed at every point, even where a lazy operation would have skipped it.
bool can_stand_alone(const Compute& compute, const Expr& part);

/// The condition under which a stage uses the value of one of its outer reductions; nothing for a nested one.
std::optional<Expr> condition_of_use(const Compute& compute, const Expr& reduction);

/// A stage for a part of `source`. It asks no more of a call than `source` does: a read that `source` was shown to keep
/// in bounds gets a guard, where the same cannot be shown of the new form.
TenExpr derive_stage(const Compute& source, const std::string& name, const std::vector<Axis>& axes,
                     const std::vector<Expr>& bodies);

}  // namespace tenloom
