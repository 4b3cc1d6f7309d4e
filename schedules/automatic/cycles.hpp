#pragma once

// What the cost models have in common. All costs are in cycles of a core with two multiply-add units, each of which
// takes four cycles to give its result.

#include <cstdint>
#include <functional>
#include <vector>

#include "runtime/target.hpp"

namespace tenloom::cycles {

inline constexpr double task_start = 200;
/// A byte from beyond the second-level cache, when nothing else holds the core up.
inline constexpr double streamed_byte = 1.0 / 6;

/// The multiples of `tile` that cut `extent` into equal blocks, of at most `largest`.
std::vector<std::int64_t> block_sizes(double extent, std::int64_t tile, double largest);

/// What the tile spends on each of `depth` steps, for a block of this size. It takes `tile_rows` at a time; or for 0,
/// shares the rows evenly, as it does when it is given them all.
double block_step(double rows, double columns, double depth, DType type, const Target& target, double tile_rows = 0);

struct Work {
  double total;
  double longest;  ///< Of one task.
  double tasks;
};

struct Cut {
  double extent;
  double block;
};

/// The work of cutting a matrix into blocks, if `task` gives the cost of one by its rows and columns.
Work of_blocks(Cut rows, Cut columns, const std::function<double(double, double)>& task);

/// How long `work` takes on a mix of machines, most of which are small.
double in_parallel(const Work& work);
/// The same for work that can be cut anywhere, or left whole.
double spread_evenly(double total);

}  // namespace tenloom::cycles
