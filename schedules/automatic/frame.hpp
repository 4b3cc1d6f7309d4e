#pragma once

// The outer loops of a stage: those that its group takes, and those that threads share.

#include <optional>
#include <span>
#include <vector>

#include "schedules/automatic/groups.hpp"

namespace tenloom {

/// Less work than this, in simple operations on single elements, does not pay for another thread.
inline constexpr double smallest_task = 32768;

/// The loops of a stage that are left to schedule once its site has taken its own.
struct Frame {
  Frame(Stage of, Site where = {});  // NOLINT(*-explicit-*)

  Stage stage;
  Site site;
  std::vector<Axis> spatial;  ///< One for each axis.
  std::vector<Axis> reduced;

  /// The loop for one of the stage's spatial axes.
  const Axis& loop(const Axis& axis) const;
  /// Makes `loops`, the outermost, parallel, unless the group has seen to that.
  std::optional<Axis> share(std::span<const Axis> loops, double work);
};

/// One loop from several that are directly inside one another.
Axis fuse_all(Stage stage, std::span<const Axis> loops);

/// Fuses `loops`, the outermost of a stage, and makes them parallel if each iteration's `work`, in simple operations,
/// adds up to enough. Returns the innermost loop that results.
std::optional<Axis> share_among_threads(Stage stage, std::span<const Axis> loops, double work);

}  // namespace tenloom
