#include "schedules/automatic/winograd/tiling.hpp"

#include <algorithm>
#include <cmath>

#include "schedules/automatic/cycles.hpp"

namespace tenloom::winograd {
namespace {

constexpr double fewest_channels = 16;
constexpr double most_tiles = 96;
/// A direct sum loses this much to packing its windows.
constexpr double direct_overhead = 1.1;
/// The cycles for each vector that a transform takes in and gives out, and for each weight that it gathers.
constexpr double transformed_vector = 1.5;
constexpr double gathered_weight = 1.5;
/// How much of the usual wait a weight costs that comes from the last-level cache.
constexpr double cached_share = 0.6;

class CostModel {
 public:
  CostModel(const Shape& shape, int size, const Target& target)
      : shape_(shape),
        target_(target),
        size_(size),
        points_((size + 2) * (size + 2)),
        tiles_(shape.batch * std::ceil(shape.height / size) * std::ceil(shape.width / size)),
        lanes_(target.lanes(shape.type)),
        bytes_(size_of(shape.type)) {}

  /// Improves on `best`, if anything costs less than `cost`.
  void search(std::optional<Tiling>& best, double& cost) const {
    for (const std::int64_t tiles : cycles::block_sizes(tiles_, 1, most_tiles)) {
      for (const std::int64_t features :
           cycles::block_sizes(shape_.features, target_.tile_columns(shape_.type), shape_.features + 64)) {
        Tiling tiling{size_, tiles, features, static_cast<double>(features) < shape_.features};
        const double own = judge(tiling);
        if (own >= cost) continue;
        best = tiling;
        cost = own;
      }
    }
  }

 private:
  double transform(double count) const { return 2 * transformed_vector * points_ * std::ceil(count / lanes_); }

  double task(double tiles, double features, bool shares_tiles) const {
    const double room = static_cast<double>(target_.l2_bytes);
    const double products =
        points_ * shape_.channels * cycles::block_step(tiles, features, shape_.channels, shape_.type, target_);
    const double all_weights = points_ * shape_.channels * shape_.features * bytes_;
    const double weights = all_weights < room / 2 ? 0
                                                  : all_weights * features / shape_.features * cycles::streamed_byte *
                                                        (shape_.has_room_for_filter ? cached_share : 1);
    const double data = points_ * tiles * shape_.channels * bytes_;
    const double held = (shares_tiles ? 0 : data) + points_ * tiles * features * bytes_;
    const double spilled = std::max(0.0, held - room / 2) + (shares_tiles ? data / 2 : 0);
    return std::max(products, weights) + weights / 8 + spilled * cycles::streamed_byte / 2 + cycles::task_start +
           tiles * (transform(features) + (shares_tiles ? 0 : transform(shape_.channels)));
  }

  double judge(Tiling& tiling) const {
    const cycles::Work work = cycles::of_blocks(
        {tiles_, static_cast<double>(tiling.tiles)}, {shape_.features, static_cast<double>(tiling.features)},
        [&](double tiles, double features) { return task(tiles, features, tiling.shares_tiles); });
    const double image = shape_.batch * (shape_.height + 2) * (shape_.width + 2) * shape_.channels;
    const double shared =
        tiles_ * (transform(shape_.channels) + points_ * shape_.channels * bytes_ * cycles::streamed_byte);
    const double filter =
        shape_.channels * shape_.features * (9 * gathered_weight + points_ * bytes_ * cycles::streamed_byte);
    const double before = image * bytes_ * cycles::streamed_byte + (tiling.shares_tiles ? shared : 0) +
                          (shape_.has_constant_filter ? 0 : filter);
    tiling.is_parallel = cycles::in_parallel(work) < work.total;
    return cycles::spread_evenly(before) + std::min(cycles::in_parallel(work), work.total);
  }

  const Shape& shape_;
  const Target& target_;
  int size_;
  double points_;
  double tiles_;
  double lanes_;
  double bytes_;
};

}  // namespace

std::optional<Tiling> choose_tiling(const Shape& shape, const Target& target, const Chooser& choose) {
  if (std::min(shape.channels, shape.features) < fewest_channels) return std::nullopt;
  const double depth = 9 * shape.channels;
  const double sums =
      depth * direct_overhead *
      cycles::block_step(shape.batch * shape.height * shape.width, shape.features, depth, shape.type, target);
  double cost =
      cycles::spread_evenly(std::max(sums, depth * shape.features * size_of(shape.type) * cycles::streamed_byte));
  std::optional<Tiling> best;
  for (const int size : {2, 4}) CostModel(shape, size, target).search(best, cost);

  const auto size = static_cast<int>(choose.among("side of Winograd's tile", best ? best->size : 0, {0, 2, 4}));
  if (size == 0) return std::nullopt;
  if (!best || best->size != size) {
    cost = HUGE_VAL;
    CostModel(shape, size, target).search(best, cost);
  }
  const double tiles = shape.batch * std::ceil(shape.height / size) * std::ceil(shape.width / size);
  best->tiles = choose.size("tiles in a task", best->tiles, 1, tiles);
  best->features = choose.size("features in a task", best->features, target.tile_columns(shape.type), shape.features);
  best->shares_tiles = choose.whether("tiles shared among tasks", static_cast<double>(best->features) < shape.features);
  best->is_parallel = choose.whether("threads", best->is_parallel);
  return best;
}

}  // namespace tenloom::winograd
