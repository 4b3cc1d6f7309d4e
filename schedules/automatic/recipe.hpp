#pragma once

#include <functional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include <tenloom/schedules/schedule.hpp>

#include "edsl/nodes.hpp"
#include "runtime/target.hpp"

namespace tenloom {

/// What the rewrite of each stage leaves to be done once the rewritten function exists.
struct Recipe {
  using Step = std::function<void(Schedule&)>;

  const Target& target;
  std::vector<Step> steps;
  /// The stages without reductions that are read in just one place.
  std::unordered_set<const TensorNode*> read_once;
  /// The stages that a user has laid out or inlined, which the runtime's kernels therefore cannot read.
  std::vector<TenExpr> irregular;
};

/// The most `f32` terms that may be added one after another, for the error to stay well under 1e-5.
inline constexpr std::int64_t longest_chain = 512;

/// The value of a size for estimates. One that is known only at the call counts as `unknown`.
double estimate(const Index& size, double unknown = 256);
double estimate_points(std::span<const Axis> axes, double unknown = 256);

/// The row-major offset of the present point of `axes`, and the values of `axes` at an offset.
Expr flat_offset(std::span<const Axis> axes);
std::vector<Expr> unravel(const Expr& offset, std::span<const Axis> axes);

/// A spatial axis with the name and the extent of `axis`, and what `axis` is in terms of it.
std::pair<Axis, Expr> spatial_twin(const Axis& axis);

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

/// One loop from several that are directly inside one another.
Axis fuse_all(Stage stage, std::span<const Axis> loops);

}  // namespace tenloom
