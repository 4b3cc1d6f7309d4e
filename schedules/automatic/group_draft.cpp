#include "schedules/automatic/group_draft.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "edsl/axes.hpp"
#include "schedules/automatic/traffic.hpp"
#include "schedules/patterns.hpp"

namespace tenloom::fusion {
namespace {

constexpr double most_rows = 256;

/// The bytes that a tile should keep within.
double room_on(const Target& target) { return static_cast<double>(target.l1_bytes) / 2; }

/// The most rows that a tile can have and still leave enough tiles.
double tallest_tile(const Draft& draft) {
  return std::max(1.0, std::min(draft.extent(draft.tiled.back()), std::ceil(draft.count(draft.tiled) / fewest_tiles)));
}

/// Takes the last tiled axes whole, for as long as a tile then fits.
void widen_tiles(Draft& draft, const Target& target) {
  std::vector<int>& tiled = draft.tiled;
  while (tiled.size() > 1 && !draft.has_product) {
    const std::span fewer = std::span(tiled).first(tiled.size() - 1);
    const double room = (draft.halo(tiled.back()) > 0 ? 4 : 1) * room_on(target);
    if (draft.footprint(fewer) > room || draft.count(fewer) < fewest_tiles) break;
    tiled.pop_back();
  }
}

/// Each strip computes the halo again, so it should be many times as tall.
std::int64_t rows_in_strip(const Draft& draft, const Chooser& choose) {
  const double height = draft.extent(draft.tiled.back());
  const double tallest = tallest_tile(draft);
  const auto halo = static_cast<double>(draft.halo(draft.tiled.back()));
  const double strips = std::ceil(height / std::clamp(24.0 * halo, std::min(32.0, tallest), std::max(tallest, 8.0)));
  return choose.size("rows in a strip", static_cast<std::int64_t>(std::ceil(height / strips)), 1, height);
}

/// 0 for all of them.
std::int64_t columns_in_strip(const Draft& draft, const Target& target, const Chooser& choose) {
  const int last = draft.anchor().rank() - 1;
  const auto follows_columns = [&](const Member& member) {
    return member.bands.contains(last) && member.bands.at(last).axis == member.stage.rank() - 1;
  };
  if (last <= draft.tiled.back() || draft.extent(last) < 1024 || !std::ranges::all_of(draft.members, follows_columns))
    return 0;
  // Each member keeps about four rows. Vectors of a whole line straddle two, and gain more from the nearest cache.
  const bool is_wide = target.vector_bytes >= 64;
  const double rows = is_wide ? static_cast<double>(draft.halo(draft.tiled.back())) + 1 : 1;
  const double pieces = std::ceil(rows * draft.footprint(draft.tiled) / static_cast<double>(target.l1_bytes));
  const std::int64_t width =
      64 * static_cast<std::int64_t>(std::max(is_wide ? 4.0 : 8.0, std::ceil(draft.extent(last) / pieces / 64)));
  const std::int64_t if_fixed = pieces > 1 ? width : 0;
  return choose.among("columns in a strip", draft.anchor().shape()[last].as_constant() ? if_fixed : 2 * width,
                      {0, 128, 256, 512, 1024, 2048});
}

std::int64_t rows_in_tile(const Draft& draft, const Target& target) {
  const double row_bytes = draft.footprint(draft.tiled);
  if (draft.has_product) {
    // Each tile streams the products' other factors, which for long rows come from beyond the second-level cache.
    const bool is_short = row_bytes <= room_on(target) && draft.anchor().shape()[draft.tiled.back()].as_constant();
    return std::int64_t{target.tile_rows} * (is_short ? 2 : 4);
  }
  // Reductions over what the group reads need that in cache too.
  double widest = row_bytes;
  for (const Member& member : draft.members)
    widest = std::max(widest, 4 * points_of(*member.stage->as<Compute>()) / draft.count(draft.tiled));
  const double rows = std::clamp(room_on(target) / 2 / widest, 1.0, std::min(tallest_tile(draft), most_rows));
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(rows)));
}

}  // namespace

double bytes_of(const TenExpr& stage) {
  double bytes = 0;
  for (const DType type : stage->types) bytes += size_of(type);
  return bytes * estimate_points(stage->as<Compute>()->axes, unknown_extent);
}

double points_of(const Compute& compute) {
  const std::optional<Expr> reduction = main_reduction(compute.bodies);
  return estimate_points(compute.axes, unknown_extent) *
         (reduction ? estimate_points((*reduction)->as<node::Reduce>()->axes, unknown_extent) : 1);
}

double Draft::extent(int axis) const { return estimate(anchor().shape()[axis].index(), unknown_extent); }

std::int64_t Draft::halo(int axis) const {
  std::int64_t most = 0;
  for (const Member& member : members) most = std::max(most, member.bands.at(axis).halo);
  return most;
}

double Draft::count(std::span<const int> axes) const {
  double tiles = 1;
  for (const int axis : axes) tiles *= extent(axis);
  return tiles;
}

double Draft::footprint(std::span<const int> axes) const {
  double bytes = 0;
  for (const auto& [stage, bands] : std::span(members).subspan(1)) {
    double own = bytes_of(stage);
    for (const int axis : axes)
      own /= std::max(estimate(stage.shape()[bands.at(axis).axis].index(), unknown_extent), 1.0);
    bytes += own;
  }
  return bytes;
}

Group size_tiles(Draft& draft, const Target& target, const Chooser& choose) {
  widen_tiles(draft, target);
  Group group;
  if (draft.halo(draft.tiled.back()) > 0) {
    group.strip = rows_in_strip(draft, choose);
    group.columns = columns_in_strip(draft, target, choose);
  } else {
    group.rows = rows_in_tile(draft, target);
  }
  if (group.strip == 0) {
    group.rows = choose.size("rows in a group's tile", group.rows, draft.has_product ? target.tile_rows : 1,
                             std::min(draft.extent(draft.tiled.back()), most_rows));
  }
  const double tiles = draft.count(draft.tiled) / static_cast<double>(group.rows);
  for (const Member& member : draft.members) {
    const Compute& compute = *member.stage->as<Compute>();
    group.work += estimate_points(compute.axes, unknown_extent) * estimate_work(compute.bodies) / tiles;
  }
  return group;
}

}  // namespace tenloom::fusion
