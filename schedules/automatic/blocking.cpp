#include "schedules/automatic/blocking.hpp"

#include <algorithm>
#include <cmath>

#include "schedules/automatic/cycles.hpp"

namespace tenloom {
namespace {

constexpr double row_start = 40;
/// What a byte costs that comes from beyond the second-level cache while the tile runs, for each byte of a vector. The
/// tile hides most of the wait, but less the faster it is.
constexpr double fetched_byte = 1.0 / (96 * 32);
/// The least that it costs to pack a byte,
constexpr double copied_byte = 2.5 / 32;
/// and one that a core writes for others to read.
constexpr double shared_byte = 1.0 / 5;

/// With up to this many rows, a product waits for its constant factor. The others bound one of its tasks.
constexpr double few_rows = 256;
constexpr double most_streamed_rows = 100;
constexpr double most_streamed_columns = 512;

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
    if (streams_columns()) {
      for (const std::int64_t rows : cycles::block_sizes(shape_.rows.extent, 1, most_streamed_rows)) {
        for (const std::int64_t columns :
             cycles::block_sizes(shape_.columns.extent, tile_columns, most_streamed_columns)) {
          const Blocking candidate = judge({rows, rows}, {tile_columns, columns});
          if (candidate.cost < best.cost) best = candidate;
        }
      }
      return best;
    }
    for (std::int64_t tile_rows = target_.tile_rows; tile_rows >= target_.tile_rows - 2; --tile_rows) {
      const bool rows_stream =
          shape_.rows.source == Source::constant || (shape_.rows.source == Source::along_depth && shape_.rows.is_plain);
      for (const std::int64_t rows :
           cycles::block_sizes(shape_.rows.extent, tile_rows, rows_stream ? 1024 : block_extent / 2)) {
        for (const std::int64_t columns : cycles::block_sizes(shape_.columns.extent, tile_columns, block_extent)) {
          const Blocking candidate = judge({tile_rows, rows}, {tile_columns, columns});
          if (candidate.cost < best.cost) best = candidate;
        }
      }
    }
    return best;
  }

 private:
  /// Whether the columns come from far away and have few rows to pay for it. The tile then takes all of a task's rows
  /// at once, and fetches the next panel meanwhile.
  bool streams_columns() const {
    return shape_.columns.source == Source::constant && shape_.rows.extent <= few_rows && !shape_.is_one_task &&
           shape_.columns.extent * shape_.depth * bytes_ > static_cast<double>(target_.l2_bytes) / 2;
  }

  /// How often the tile may go down a panel before packing it would have paid. One that is several whole lines wide
  /// is read from the second-level cache either way, unless its rows all fall in the same few sets.
  double most_passes_in_place(const Factor& columns) const {
    const double row_bytes = columns.extent * bytes_;
    return target_.has_wide_panels() && std::fmod(row_bytes, 64) == 0 && std::fmod(row_bytes, 1024) != 0 ? 48 : 2;
  }

  /// Settles how a factor is packed, when `sharers` tasks need each block and the tile passes over it `passes` times in
  /// each. Returns the cycles that this adds for each element that a task uses.
  double choose_packing(const Factor& factor, bool is_columns, double block, double sharers, double passes,
                        Packing& packing) const {
    const double fetch = bytes_ * fetched_byte * target_.vector_bytes;
    const double size = factor.extent * shape_.depth * bytes_;
    const bool is_small = size <= static_cast<double>(target_.l1_bytes);
    const bool is_near = size <= static_cast<double>(target_.l2_bytes) / 2 && factor.repeats == 1;
    const bool is_streamed =
        is_columns ? factor.source == Source::contiguous &&
                         (is_small || is_near ||
                          passes * sharers * std::min(factor.repeats, 4.0) <= most_passes_in_place(factor))
                   : factor.source == Source::along_depth || is_small;
    if (factor.is_plain && is_streamed) {
      packing = Packing::none;
      return fetch;
    }
    const bool is_far = size > 8 * static_cast<double>(target_.l2_bytes);
    const bool is_gathered = is_columns && factor.source == Source::along_depth;
    const double pack = factor.source == Source::constant ? 0
                        : is_gathered                     ? 1.5
                                                          : std::max(2.5 / lanes_, bytes_ * copied_byte);
    const double whole = fetch + (pack + (pack > 0 ? bytes_ * shared_byte : 0)) / (sharers * factor.repeats);
    // A task reads a short piece of each row of a large matrix, and waits for memory at the start of each.
    const double alone = pack + fetch + (factor.source == Source::contiguous && is_far ? row_start / block : 0);
    bool packs_whole =
        factor.source == Source::constant || (factor.source != Source::window && factor.source != Source::narrow &&
                                              whole < alone && (!is_small || factor.repeats > 1));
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
        (streams_columns() ? bytes_ * cycles::streamed_byte / 8 : 0) +
        choose_packing(shape_.columns, true, width, row_blocks, std::ceil(height / tile_rows), columns.packing);
    const double result_element = shape_.columns.leads_in_result ? 0 : 2;
    // With constant columns, little speaks for narrow blocks, and each piece of a row of the result starts with a wait.
    const double result_row = column_blocks > 1 && shape_.columns.source == Source::constant ? row_start / 2 : 0;
    const auto task = [&](double m, double n) {
      return shape_.depth *
                 (cycles::block_step(m, n, depth_block_, shape_.type, target_, streams_columns() ? 0 : tile_rows) +
                  m * row_element + n * column_element) +
             m * n * result_element + m * result_row + cycles::task_start;
    };

    const cycles::Work one = cycles::of_blocks({shape_.rows.extent, height}, {shape_.columns.extent, width}, task);
    const double total = shape_.batch * one.total;
    if (shape_.is_one_task) return {rows, columns, false, total};
    const double parallel = cycles::in_parallel({total, one.longest, shape_.batch * one.tasks});
    return {rows, columns, parallel < total, std::min(parallel, total)};
  }

  const ProductShape& shape_;
  const Target& target_;
  double lanes_;
  double bytes_;
  double depth_block_;
};

Packing revised(Packing usual, const Factor& factor, bool is_columns, bool is_one_task, const Chooser& choose) {
  std::vector<std::int64_t> ways;
  const auto allow = [&](Packing way) { ways.push_back(static_cast<std::int64_t>(way)); };
  if (factor.is_plain && (!is_columns || factor.source == Source::contiguous)) allow(Packing::none);
  if (factor.source != Source::window && factor.source != Source::narrow && (is_columns || !is_one_task))
    allow(Packing::whole);
  if (factor.source != Source::constant) allow(Packing::per_task);
  return static_cast<Packing>(choose.among(is_columns ? "packing of the columns" : "packing of the rows",
                                           static_cast<std::int64_t>(usual), ways));
}

}  // namespace

Blocking revised(Blocking usual, const ProductShape& shape, const Target& target, const Chooser& choose) {
  auto& [rows, columns, is_parallel, cost] = usual;
  // With 0, one call of the tile takes all of a task's rows. That spares a few rows a short last tile.
  const bool is_one_call =
      rows.tile > target.tile_rows || (shape.rows.extent <= 32 && rows.packing == Packing::none && !shape.is_one_task &&
                                       static_cast<double>(rows.block) >= shape.rows.extent &&
                                       shape.columns.extent <= 2 * static_cast<double>(columns.tile));
  const std::int64_t tile = choose.among("rows in a call", is_one_call ? 0 : rows.tile,
                                         {0, target.tile_rows - 1, target.tile_rows, 4L * target.tile_rows});
  const std::int64_t unit = std::max<std::int64_t>(tile, 1);
  rows.block = choose.size("rows in a task", (rows.block + unit - 1) / unit * unit, unit, shape.rows.extent);
  rows.tile = tile == 0 ? rows.block : tile;
  columns.block = choose.size("columns in a task", columns.block, columns.tile, shape.columns.extent);
  rows.packing = revised(rows.packing, shape.rows, false, shape.is_one_task, choose);
  columns.packing = revised(columns.packing, shape.columns, true, shape.is_one_task, choose);
  is_parallel = !shape.is_one_task && choose.whether("threads", is_parallel);
  return usual;
}

Blocking choose_blocking(const ProductShape& shape, double depth_block, const Target& target) {
  return CostModel(shape, depth_block, target).best();
}

}  // namespace tenloom
