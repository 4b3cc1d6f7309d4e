// The loops of a product are:
//
//   for each task (batch, block of columns, block of rows), in parallel
//     for each block of the depth
//       pack the factors that are packed per task
//       for each tile of rows, for each tile of columns: call the tile

#include "schedules/automatic/contraction.hpp"

#include <algorithm>
#include <cmath>

#include "edsl/graph.hpp"
#include "schedules/automatic/frame.hpp"
#include "schedules/automatic/packed_factor.hpp"
#include "schedules/automatic/traffic.hpp"
#include "schedules/axis_lists.hpp"
#include "schedules/patterns.hpp"
#include "schedules/rewrite.hpp"

namespace tenloom {
namespace {

/// Past this depth an `f32` product adds its blocks in `f64`.
constexpr double deepest_narrow_sum = 64.0 * longest_chain;
constexpr double unknown_depth = 1024;
/// About as many streams as a CPU fetches ahead.
constexpr double rows_read_together = 16;

DepthCut cut_depth(std::span<const Axis> axes, double longest) {
  std::size_t axis = axes.size() - 1;
  double inside = 1;
  for (; axis > 0 && inside * estimate(axes[axis]->range.extent(), HUGE_VAL) <= longest; --axis)
    inside *= estimate(axes[axis]->range.extent());
  const double most = std::floor(longest / inside);
  const double extent = estimate(axes[axis]->range.extent(), most);
  const double step = std::ceil(extent / std::ceil(extent / most));
  return {axis, static_cast<std::int64_t>(step), step * inside};
}

/// A panel of this depth fits the first-level cache. One that is too wide for that may as well be deep.
double deepest_block(DType type, const Recipe& recipe) {
  const std::int64_t usual = recipe.target.has_wide_panels() ? longest_chain : longest_chain * 4 / size_of(type);
  return static_cast<double>(recipe.choose.among("depth of a block", usual, {64, 128, 256, longest_chain}));
}

class ContractionPlan {
 public:
  ContractionPlan(const TenExpr& stage, Product product, const Recipe& recipe)
      : product_(std::move(product)),
        factors_{PackedFactor(stage, product_, 0, recipe), PackedFactor(stage, product_, 1, recipe)},
        cut_(cut_depth(product_.depth, deepest_block(product_.reduction.dtype(), recipe))),
        site_(recipe.site),
        choose_(recipe.choose),
        stage_(stage) {
    choose_roles(recipe);
    if (reads_far_columns(recipe.target)) {
      cut_ = cut_depth(product_.depth, rows_read_together);
      choose_roles(recipe);
    }
    blocking_ = revised(blocking_, shape_with(rows_), recipe.target, recipe.choose);
    const bool is_deep =
        product_.reduction.dtype() == f32 && estimate_points(product_.depth, HUGE_VAL) > deepest_narrow_sum;
    const Expr total = is_deep ? sum_of_blocks() : sum(term_at(product_.own_point(), true), product_.depth);
    stage_ = with_total(stage, product_.reduction, total);
  }

  const TenExpr& stage() const { return stage_; }

  void schedule(Schedule& schedule, const Recipe& recipe) const {
    const Frame frame(schedule[stage_], site_);
    Stage stage = frame.stage;
    std::vector<Axis> depth_loops = frame.reduced;
    std::vector<Axis> in_tile;
    if (!block_sums_) {
      const auto [block, step] = stage.split(depth_loops[cut_.axis], cut_.step);
      depth_loops[cut_.axis] = step;
      in_tile.assign(depth_loops.begin() + static_cast<std::ptrdiff_t>(cut_.axis), depth_loops.end());
      depth_loops.erase(depth_loops.begin() + static_cast<std::ptrdiff_t>(cut_.axis), depth_loops.end());
      depth_loops.push_back(block);
    }

    std::vector<Axis> task;
    std::array<std::vector<Axis>, 2> runs;
    for (const int side : {0, 1}) {
      for (const Axis& axis : product_.sides[side].run) runs[side].push_back(frame.loop(axis));
    }
    for (const auto& [own, group] : product_.batch) {
      const Axis& axis = frame.loop(own);
      if (group == 1) task.push_back(axis);
      for (std::vector<Axis>& run : runs) {
        if (!contains(run, axis)) continue;
        const auto [which, member] = stage.split(axis, group);
        task.push_back(which);
        run = {member};
      }
    }
    if (site_.group) {
      // A group's tile has one index of each of these.
      task.insert(task.end(), runs[rows_].begin(), runs[rows_].end() - 1);
      runs[rows_] = {runs[rows_].back()};
    }
    stage.reorder(chained({task, runs[0], runs[1]}));
    const auto [row_block, row_tile, row] = cut_side(stage, runs[rows_], blocking_.rows);
    const auto [column_block, column_tile, column] = cut_side(stage, runs[1 - rows_], blocking_.columns);
    // A thread keeps to its own part of the larger factor.
    const bool rows_first =
        choose_.whether("rows outermost", factors_[rows_].traits().extent > 2 * factors_[1 - rows_].traits().extent);
    task.insert(task.end(), {rows_first ? row_block : column_block, rows_first ? column_block : row_block});
    stage.reorder(chained({task, depth_loops, {row_tile, column_tile, row, column}, in_tile}));
    if (blocking_.is_parallel) stage.parallel(fuse_all(stage, task));

    if (block_sums_) {
      stage.vectorize(stage.split(column, recipe.target.lanes(f64)).second);
      schedule[*block_sums_].compute_at(stage_, column_tile).tensorize(block_sums_->axis(-2));
    } else {
      stage.tensorize(row);
      if (choose_.whether("prefetch for the epilogue", blocking_.rows.tile > recipe.target.tile_rows))
        prefetch_epilogue(stage, column_tile);
    }
    const std::size_t blocked_axes = cut_.axis + (product_.depth[cut_.axis]->range.extent() == cut_.step ? 0 : 1);
    for (const int side : {0, 1}) {
      if (blocking_of(side).packing == Packing::none) continue;
      factors_[side].schedule(schedule, blocking_of(side), side != rows_,
                              {stage_, depth_loops.back(), blocked_axes, cut_}, recipe);
    }
  }

 private:
  /// The loops over blocks, over the tiles of a block, and inside a tile.
  static std::array<Axis, 3> cut_side(Stage stage, std::span<const Axis> run, const FactorBlocking& blocking) {
    const Axis whole = fuse_all(stage, run);
    const auto [block, rest] = stage.split(whole, blocking.block);
    const auto [tile, element] = stage.split(rest, blocking.tile);
    return {block, tile, element};
  }

  /// The CPU does not foresee a walk down a narrow strip of a matrix.
  void prefetch_epilogue(Stage stage, const Axis& strip) const {
    const auto is_outside_sum = [](const Expr& expr) { return !expr->as<node::Reduce>(); };
    for (const Expr& expr : post_order(stage_->as<Compute>()->bodies, is_outside_sum)) {
      const auto* read = expr->as<node::Read>();
      if (read && read->tensor.shape() == stage_.shape() && count_gathers({&expr, 1}, stage_.axis(-1)) == 0)
        stage.prefetch(read->tensor, strip, 0);
    }
  }

  const FactorBlocking& blocking_of(int side) const { return side == rows_ ? blocking_.rows : blocking_.columns; }

  ProductShape shape_with(int rows) const {
    double batch = 1;
    for (const Product::BatchIndex& index : product_.batch) batch *= estimate(index.extent(), 4);
    ProductShape shape{product_.reduction.dtype(), batch, estimate_points(product_.depth, unknown_depth),
                       factors_[rows].traits(), factors_[1 - rows].traits()};
    if (site_.group) {
      shape.columns.repeats *= std::ceil(shape.rows.extent / static_cast<double>(site_.group->rows));
      shape.rows.extent = static_cast<double>(site_.group->rows);
      shape.batch = 1;
      shape.is_one_task = true;
    }
    return shape;
  }

  /// Either factor can supply the tile's rows, except in a group.
  void choose_roles(const Recipe& recipe) {
    const auto blocking_with = [&](int rows) { return choose_blocking(shape_with(rows), cut_.size, recipe.target); };
    if (site_.group) {
      rows_ = contains(product_.sides[0].run, stage_.axis(site_.tiled.back())) ? 0 : 1;
      blocking_ = blocking_with(rows_);
      return;
    }
    const std::array both = {blocking_with(0), blocking_with(1)};
    rows_ = choose_.whether("rows from the second factor", both[1].cost < both[0].cost) ? 1 : 0;
    blocking_ = both[rows_];
  }

  /// Whether the tile would go down a large matrix in place, and so take only a line from each page.
  bool reads_far_columns(const Target& target) const {
    const double row_bytes = factors_[1 - rows_].traits().extent * size_of(product_.reduction.dtype());
    const double depth = estimate_points(product_.depth, unknown_depth);
    return blocking_.columns.packing == Packing::none && row_bytes >= 1024 &&
           row_bytes * depth > 16 * static_cast<double>(target.l2_bytes) && depth <= 32 * longest_chain;
  }

  Expr term_at(const ProductPoint& point, bool is_own_point) const {
    const auto factor = [&](int side) {
      if (blocking_of(side).packing != Packing::none) return factors_[side].at(point);
      return is_own_point ? product_.sides[side].factor : product_.factor_at(side, point);
    };
    return multiply_factors(factor(0), factor(1));
  }

  /// The whole sum as an `f64` sum over a new stage, which holds the sum of each block of the depth.
  Expr sum_of_blocks() {
    const ProductPoint own = product_.own_point();
    std::vector<Axis> axes;   // Of the new stage,
    std::vector<Expr> place;  // and where the old one reads it.
    const auto add_axis = [&](const std::string& name, const Index& extent, const Expr& value) {
      place.push_back(value);
      return Expr(axes.emplace_back(make_axis(name, {0, extent}, false)));
    };
    ProductPoint point;
    for (std::size_t i = 0; i < own.batch.size(); ++i) {
      point.batch.push_back(add_axis(product_.batch[i].axis.name(), product_.batch[i].extent(), own.batch[i]));
    }
    std::vector<Axis> blocks;
    std::vector<Axis> steps;
    for (std::size_t i = 0; i < own.depth.size(); ++i) {
      const Axis& axis = product_.depth[i];
      const std::int64_t step = i == cut_.axis ? cut_.step : 1;
      const Index count = ceil_div(axis->range.extent(), step);
      std::optional<Expr> value;
      if (i <= cut_.axis)
        value = add_axis(axis.name() + "o", count, blocks.emplace_back(make_axis(axis.name() + "o", {0, count}, true)));
      if (i >= cut_.axis) steps.push_back(reduce_axis(axis.name(), value ? step : axis.extent()));
      point.depth.push_back(i < cut_.axis ? *value : i > cut_.axis ? Expr(steps.back()) : *value * step + steps.back());
    }
    for (const int side : {rows_, 1 - rows_}) {
      point.positions[side] =
          add_axis(side == rows_ ? "row" : "column", product_.sides[side].extent(), *own.positions[side]);
    }
    const Expr term = select(point.depth[cut_.axis] < product_.depth[cut_.axis].extent(), term_at(point, false), 0);
    block_sums_ = make_compute(stage_.name() + "_blocks", axes, {sum(term, steps)});
    return cast(f32, sum(cast(f64, (*block_sums_)(place)), blocks));
  }

  Product product_;
  std::array<PackedFactor, 2> factors_;
  DepthCut cut_;
  Site site_;
  Chooser choose_;
  int rows_ = 0;  ///< The side that supplies the tile's rows.
  Blocking blocking_{};
  TenExpr stage_;
  std::optional<TenExpr> block_sums_;
};

}  // namespace

TenExpr plan_contraction(const TenExpr& stage, const Product& product, Recipe& recipe) {
  const ContractionPlan plan(stage, product, recipe);
  recipe.steps.emplace_back([plan, &recipe](Schedule& schedule) { plan.schedule(schedule, recipe); });
  return plan.stage();
}

}  // namespace tenloom
