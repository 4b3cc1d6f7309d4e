#include "schedules/automatic/blocking.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace tenloom {
namespace {

// All costs are in cycles of a core with two multiply-add units, each of which takes four cycles to give its result.
constexpr double units = 2;
constexpr double latency = 4;
constexpr double tile_call = 40;
constexpr double task_start = 200;
constexpr double row_start = 40;
constexpr double parallel_start = 3000;
/// What a byte costs that comes from beyond the second-level cache while the tile runs, which hides most of the wait.
constexpr double fetched_byte = 1.0 / 96;

/// The thread counts that a blocking is judged on, and how much each counts.
constexpr std::array<std::pair<double, double>, 3> machines = {{{2, 0.8}, {8, 0.15}, {64, 0.05}}};

/// The multiples of `tile` that cut `extent` into equal blocks, of at most `largest`.
std::vector<std::int64_t> block_sizes(double extent, std::int64_t tile, double largest) {
  const double tiles = std::ceil(extent / static_cast<double>(tile));
  std::vector<std::int64_t> sizes;
  for (double count = std::ceil(tiles / std::max(1.0, std::floor(largest / static_cast<double>(tile))));
       sizes.empty() || sizes.back() > tile;) {
    sizes.push_back(tile * static_cast<std::int64_t>(std::ceil(tiles / count)));
    count = std::max(count + 1, std::ceil(tiles / (std::ceil(tiles / count) - 1)));
  }
  return sizes;
}

class CostModel {
 public:
  CostModel(const ProductShape& shape, double depth_block, const Target& target)
      : shape_(shape),
        target_(target),
        lanes_(target.lanes(shape.type)),
        bytes_(size_of(shape.type)),
        depth_block_(depth_block) {}

  Blocking best() const {
    const std::int64_t tile_columns = target_.tile_columns(shape_.type);
    // A block of each factor stays in the second-level cache while the other streams past.
    const double block_extent = static_cast<double>(target_.l2_bytes) / 2 / bytes_ / std::max(depth_block_, 64.0);
    Blocking best{.cost = HUGE_VAL};
    for (std::int64_t tile_rows = target_.tile_rows; tile_rows >= target_.tile_rows - 2; --tile_rows) {
      const bool rows_stream =
          shape_.rows.source == Source::constant || (shape_.rows.source == Source::along_depth && shape_.rows.is_plain);
      for (const std::int64_t rows :
           block_sizes(shape_.rows.extent, tile_rows, rows_stream ? 1024 : block_extent / 2)) {
        for (const std::int64_t columns : block_sizes(shape_.columns.extent, tile_columns, block_extent)) {
          const Blocking candidate = judge({tile_rows, rows}, {tile_columns, columns});
          if (candidate.cost < best.cost) best = candidate;
        }
      }
    }
    return best;
  }

 private:
  /// The cycles that the tile spends on one step of the depth, for a block of this size.
  double step_cost(double rows, double columns, double tile_rows) const {
    const auto across = [&](double height) {
      const double vectors = std::ceil(columns / lanes_);
      const double left = std::fmod(vectors, target_.tile_vectors);
      const auto one_tile = [&](double width) {
        // A tile with no sums to spare loses a little at each stall.
        const double busy = std::max({height * width / units, (height + width) / units, latency});
        return busy + std::max(0.0, 1.5 * latency - busy) / 2 + tile_call / depth_block_;
      };
      return std::floor(vectors / target_.tile_vectors) * one_tile(target_.tile_vectors) +
             (left > 0 ? one_tile(left) : 0);
    };
    const double left = std::fmod(rows, tile_rows);
    return std::floor(rows / tile_rows) * across(tile_rows) + (left > 0 ? across(left) : 0);
  }

  /// Settles how a factor is packed, when `sharers` tasks need each block and the tile passes over it `passes` times in
  /// each. Returns the cycles that this adds for each element that a task uses.
  double choose_packing(const Factor& factor, bool is_columns, double block, double sharers, double passes,
                        Packing& packing) const {
    const double fetch = bytes_ * fetched_byte;
    const bool is_small = factor.extent * shape_.depth * bytes_ <= static_cast<double>(target_.l1_bytes);
    const bool is_streamed = is_columns ? factor.source == Source::contiguous &&
                                              (is_small || passes * sharers * std::min(factor.repeats, 4.0) <= 2)
                                        : factor.source == Source::along_depth || is_small;
    if (factor.is_plain && is_streamed) {
      packing = Packing::none;
      return fetch;
    }
    const bool is_far = factor.extent * shape_.depth * bytes_ > 8 * static_cast<double>(target_.l2_bytes);
    const bool is_gathered = is_columns && factor.source == Source::along_depth;
    const double pack = factor.source == Source::constant ? 0 : is_gathered ? 1.5 : 2.5 / lanes_;
    const double whole = fetch + (pack + (pack > 0 ? (is_far ? 16 : 4) * fetch : 0)) / (sharers * factor.repeats);
    // A task reads a short piece of each row of a large matrix, and waits for memory at the start of each.
    const double alone = pack + fetch + (factor.source == Source::contiguous && is_far ? row_start / block : 0);
    bool packs_whole = factor.source == Source::constant ||
                       (factor.source != Source::window && whole < alone && (!is_small || factor.repeats > 1));
    if (shape_.is_one_task && !is_columns) packs_whole = false;
    packing = packs_whole ? Packing::whole : Packing::per_task;
    return packs_whole ? whole : alone;
  }

  Blocking judge(FactorBlocking rows, FactorBlocking columns) const {
    const double height = std::min(shape_.rows.extent, static_cast<double>(rows.block));
    const double width = std::min(shape_.columns.extent, static_cast<double>(columns.block));
    const double row_blocks = std::ceil(shape_.rows.extent / height);
    const double column_blocks = std::ceil(shape_.columns.extent / width);
    const auto tile_rows = static_cast<double>(rows.tile);
    const double row_element = choose_packing(shape_.rows, false, height, column_blocks, 0, rows.packing);
    const double column_element =
        choose_packing(shape_.columns, true, width, row_blocks, std::ceil(height / tile_rows), columns.packing);
    const double result_element = shape_.columns.leads_in_result ? 0 : 2;
    const auto task = [&](double m, double n) {
      return shape_.depth * (step_cost(m, n, tile_rows) + m * row_element + n * column_element) +
             m * n * result_element + task_start;
    };

    const double last_height = shape_.rows.extent - height * (row_blocks - 1);
    const double last_width = shape_.columns.extent - width * (column_blocks - 1);
    const double longest = task(height, width);
    const double total =
        shape_.batch * ((row_blocks - 1) * ((column_blocks - 1) * longest + task(height, last_width)) +
                        (column_blocks - 1) * task(last_height, width) + task(last_height, last_width));
    if (shape_.is_one_task) return {rows, columns, false, total};
    const double tasks = shape_.batch * row_blocks * column_blocks;
    double log_cost = 0;
    for (const auto& [threads, weight] : machines) {
      // Between the best and the worst that the order of the tasks allows.
      const double rounds = std::ceil(tasks / threads) * longest;
      log_cost +=
          weight * std::log(parallel_start +
                            std::max(longest, (std::min(rounds, total / threads + longest) + total / threads) / 2) +
                            longest / 16);
    }
    const double parallel = std::exp(log_cost);
    return {rows, columns, parallel < total, std::min(parallel, total)};
  }

  const ProductShape& shape_;
  const Target& target_;
  double lanes_;
  double bytes_;
  double depth_block_;
};

}  // namespace

Blocking choose_blocking(const ProductShape& shape, double depth_block, const Target& target) {
  return CostModel(shape, depth_block, target).best();
}

}  // namespace tenloom
