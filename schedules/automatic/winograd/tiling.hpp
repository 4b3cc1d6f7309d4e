#pragma once

// The cost model that weighs Winograd's algorithms against each other and against the direct sum.

#include <cstdint>
#include <optional>

#include "runtime/target.hpp"
#include "schedules/automatic/choices.hpp"

namespace tenloom::winograd {

struct Shape {
  DType type;
  double batch;
  double height;
  double width;
  double channels;
  double features;
  bool has_constant_filter;
  bool has_room_for_filter;  ///< Whether the last-level cache is likely to keep it from one call to the next.
};

struct Tiling {
  int size;               ///< Each tile has this many results along each side.
  std::int64_t tiles;     ///< A task has so many tiles,
  std::int64_t features;  ///< and so many features.
  /// Whether the image is transformed before the tasks start, since several need each tile.
  bool shares_tiles;
  bool is_parallel;
};

/// The cheapest tiling, if it beats the direct sum.
std::optional<Tiling> choose_tiling(const Shape& shape, const Target& target, const Chooser& choose);

}  // namespace tenloom::winograd
