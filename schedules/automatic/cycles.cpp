#include "schedules/automatic/cycles.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tenloom::cycles {
namespace {

constexpr double units = 2;
constexpr double latency = 4;
constexpr double tile_call = 40;
/// A byte of a panel that does not stay in the first-level cache.
constexpr double near_byte = 1.0 / 24;
constexpr double parallel_start = 3000;

/// The thread counts that work is judged on, and how much each counts.
constexpr std::array<std::pair<double, double>, 3> machines = {{{2, 0.8}, {8, 0.15}, {64, 0.05}}};

}  // namespace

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

double block_step(double rows, double columns, double depth, DType type, const Target& target, double tile_rows) {
  const auto across = [&](double height) {
    const double vectors = std::ceil(columns / target.lanes(type));
    const double left = std::fmod(vectors, target.tile_vectors);
    const auto one_tile = [&](double width) {
      // A tile with no sums to spare loses a little at each stall.
      const double bytes = width * target.vector_bytes;
      const double fetch = bytes * depth > static_cast<double>(target.l1_bytes) / 2 ? bytes * near_byte : 0;
      const double busy = std::max({height * width / units, (height + width) / units, latency, fetch});
      return busy + std::max(0.0, 1.5 * latency - busy) / 2 + tile_call / depth;
    };
    return std::floor(vectors / target.tile_vectors) * one_tile(target.tile_vectors) + (left > 0 ? one_tile(left) : 0);
  };
  if (tile_rows == 0) {
    const double count = std::ceil(rows / target.tile_rows);
    return count * across(rows / count);
  }
  const double left = std::fmod(rows, tile_rows);
  return std::floor(rows / tile_rows) * across(tile_rows) + (left > 0 ? across(left) : 0);
}

Work of_blocks(Cut rows, Cut columns, const std::function<double(double, double)>& task) {
  const double height = std::min(rows.extent, rows.block);
  const double width = std::min(columns.extent, columns.block);
  const double down = std::ceil(rows.extent / height) - 1;
  const double across = std::ceil(columns.extent / width) - 1;
  const double last_height = rows.extent - height * down;
  const double last_width = columns.extent - width * across;
  const double longest = task(height, width);
  return {down * (across * longest + task(height, last_width)) + across * task(last_height, width) +
              task(last_height, last_width),
          longest, (down + 1) * (across + 1)};
}

double in_parallel(const Work& work) {
  const auto [total, longest, tasks] = work;
  double log_cost = 0;
  for (const auto& [threads, weight] : machines) {
    // Between the best and the worst that the order of the tasks allows.
    const double rounds = std::ceil(tasks / threads) * longest;
    const double likely = (std::min(rounds, total / threads + longest) + total / threads) / 2;
    log_cost += weight * std::log(parallel_start + std::max(longest, likely) + longest / 16);
  }
  return std::exp(log_cost);
}

double spread_evenly(double total) { return std::min(total, in_parallel({total, total / 64, 64})); }

}  // namespace tenloom::cycles
