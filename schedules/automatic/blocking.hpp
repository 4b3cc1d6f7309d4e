#pragma once

// The cost model that cuts a contraction into tasks, cache blocks and register tiles.

#include <cstdint>

#include "runtime/target.hpp"
#include "schedules/automatic/choices.hpp"

namespace tenloom {

/// What it takes to bring a factor into the form that the tile reads.
enum class Source : std::uint8_t {
  contiguous,   ///< A plain read with neighbours along its own axis side by side.
  along_depth,  ///< A plain read with neighbours along the reduction side by side.
  computed,     ///< Anything else that is no larger once packed.
  window,       ///< Overlapping windows, which are never packed whole.
  constant,     ///< Packed when the kernel is built.
  narrow,       ///< The same, but then widened by each task.
};

/// One factor of a product, and the extent of the result that only it depends on.
struct Factor {
  double extent;
  Source source;
  bool is_plain;         ///< Whether the tile could read it in place.
  bool leads_in_result;  ///< Whether neighbours along its axis are side by side in the result.
  double repeats;        ///< How many members of the batch have the same one.
};

struct ProductShape {
  DType type;
  double batch;
  double depth;
  Factor rows;
  Factor columns;
  bool is_one_task = false;  ///< Whether this is one tile of a group, whose rows exist only there.
};

enum class Packing : std::uint8_t { none, whole, per_task };

struct FactorBlocking {
  std::int64_t tile;
  std::int64_t block;  ///< The extent of one task: a multiple of `tile`.
  Packing packing;
};

struct Blocking {
  FactorBlocking rows;
  FactorBlocking columns;
  bool is_parallel;
  double cost;  ///< Comparable between ways of doing one product.
};

/// The cheapest blocking, given the depth that is summed in one call of the tile.
Blocking choose_blocking(const ProductShape& shape, double depth_block, const Target& target);

/// `usual`, with any other answers that the tuner gives.
Blocking revised(Blocking usual, const ProductShape& shape, const Target& target, const Chooser& choose);

}  // namespace tenloom
