#pragma once

#include <optional>
#include <span>
#include <vector>

#include <tenloom/schedules/schedule.hpp>

#include "edsl/nodes.hpp"
#include "runtime/target.hpp"

namespace tenloom {

/// Vectorises a stage along its last axes, and shares the rest among threads if there is enough work.
void schedule_plain_loops(Stage stage, const Target& target);

/// Fuses `loops`, the outermost of a stage, and makes them parallel if each iteration's `work`, in simple operations,
/// adds up to enough. Returns the innermost loop that results.
std::optional<Axis> share_among_threads(Stage stage, std::span<const Axis> loops, double work);

/// How many of the last `axes` every read of `roots` walks as if they were one axis.
std::size_t count_contiguous(std::span<const Expr> roots, std::span<const Axis> axes);

/// How many reads of `roots` are neither contiguous nor fixed along `axis`.
int count_gathers(std::span<const Expr> roots, const Axis& axis);

/// The read of `roots` that touches the most elements.
std::optional<Expr> largest_read(std::span<const Expr> roots);

/// Roughly how many simple operations one evaluation of `roots` takes.
double estimate_work(std::span<const Expr> roots);

/// How many lanes a register holds of the widest type that `roots` compute with.
int lanes_for(std::span<const Expr> roots, const Target& target);

}  // namespace tenloom
