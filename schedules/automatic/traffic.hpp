#pragma once

// How a stage walks memory, and what it costs.

#include <optional>
#include <span>

#include "edsl/nodes.hpp"
#include "runtime/target.hpp"

namespace tenloom {

/// How many of the last `axes` every read of `roots` walks as if they were one axis.
std::size_t count_contiguous(std::span<const Expr> roots, std::span<const Axis> axes);

/// How many reads of `roots` are neither contiguous nor fixed along `axis`.
int count_gathers(std::span<const Expr> roots, const Axis& axis);

/// The read of `roots` that touches the most elements.
std::optional<Expr> largest_read(std::span<const Expr> roots);

/// The last of `axes` that has more than one value, or else the first.
const Axis& last_of(std::span<const Axis> axes);

/// The axis along which the largest read of a stage is contiguous, if it is far from that along the last.
std::optional<Axis> transposed_axis(const Compute& compute);

/// Whether a stage has a reduction that is better vectorised along its own axes than along the stage's.
bool reduces_rows(const Compute& compute);

/// Whether a stage reduces down the columns of a matrix from far beyond the cache, for at most a few results from each.
/// It then does best to read whole rows, a few at a time.
bool sweeps_matrix(const Compute& compute, const Target& target);

/// The axis along which a stage joins several tensors.
std::optional<Axis> joined_axis(const Compute& compute);

/// Whether an expression only picks among elements and constants, by their indices.
bool only_moves_data(const Expr& body);

bool is_math_function(const Expr& expr);

/// Roughly how many simple operations one evaluation of `roots` takes.
double estimate_work(std::span<const Expr> roots);

/// How many lanes a register holds of the widest type in `roots` that changes `along` an axis, or of any.
int lanes_for(std::span<const Expr> roots, const Target& target, std::span<const Axis> along = {});

}  // namespace tenloom
