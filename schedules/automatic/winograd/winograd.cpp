// The image is padded, with its channels last, so that every step has channels or features in its lanes. Then:
//
//   for each task (block of tiles, block of features), in parallel
//     transform each tile of the image, down and then across
//     for each point of a tile: multiply (tiles by channels) with (channels by features)
//     for each tile: transform the products, down and then across; repair what is not finite; apply the epilogue

#include "schedules/automatic/winograd/winograd.hpp"

#include <algorithm>
#include <cmath>

#include "schedules/automatic/frame.hpp"
#include "schedules/automatic/plain_loops.hpp"
#include "schedules/automatic/winograd/filter.hpp"
#include "schedules/automatic/winograd/tiling.hpp"
#include "schedules/automatic/winograd/transforms.hpp"
#include "schedules/patterns.hpp"

namespace tenloom {
namespace winograd {
namespace {

using Transform = std::vector<Expr> (*)(const std::vector<Expr>&);

/// The value at `position`. Once that loop is unrolled, the values share their steps.
Expr pick(const std::vector<Expr>& values, const Axis& position) {
  Expr value = values.back();
  for (auto i = std::ssize(values) - 2; i >= 0; --i) value = select(position <= i, values[i], value);
  return value;
}

class Plan {
 public:
  Plan(const Convolution& convolution, const Tiling& tiling, const Target& target)
      : convolution_(convolution),
        tiling_(tiling),
        layout_{tiling.size, tiling.features, target.tile_columns(convolution.reduction.dtype())},
        lanes_(target.lanes(convolution.reduction.dtype())),
        grid_(make_grid()),
        image_(convolution.pad_image(
            {grid_.end()[-2]->range.end * tiling.size + 2, grid_.back()->range.end * tiling.size + 2})),
        tiles_(transform_tiles("_tiles", transform_data, convolution.channel, tile_of_image())),
        filter_(make_filter()),
        products_(make_products()),
        sums_(transform_tiles("_sums", transform_products, convolution.feature, std::ref(products_))),
        finished_(make_finished()) {}

  const TenExpr& stage() const { return finished_; }

  void schedule(Schedule& schedule, const Target& target) const {
    schedule_plain_loops(schedule[image_], target);
    if (filter_->as<Compute>()) schedule_filter(schedule[filter_]);
    const auto [task, panel] = schedule_tasks(schedule[finished_]);
    for (const int pass : {0, 1}) schedule_pass(schedule[sums_[pass]], pass).compute_at(finished_, panel);
    schedule_products(schedule[products_]).compute_at(finished_, task);

    Stage tiles = schedule[tiles_[1]];
    const Axis line = tiles.split(tiles.loops().back(), layout_.panel).first;
    tiles.reorder({line, tiles_[1].axis(1), tiles_[1].axis(2)});
    schedule_pass(tiles, 1);
    schedule_pass(schedule[tiles_[0]], 0).compute_at(tiles_[1], line);
    const double work = 4 * estimate_points(std::span(tiles_[1]->as<Compute>()->axes).subspan(1));
    if (tiling_.shares_tiles)
      share_among_threads(tiles, std::array{tiles_[1].axis(0)}, work);
    else
      tiles.compute_at(finished_, task);
  }

 private:
  using Element = std::function<Expr(const Expr& tile, const Expr& row, const Expr& column, const Expr& lane)>;

  int side() const { return tiling_.size + 2; }
  DimExpr tile_count() const { return DimExpr(product(extents_of(grid_))); }

  /// The batch, and the rows and columns of tiles.
  std::vector<Axis> make_grid() const {
    std::vector<Axis> grid = convolution_.batch;
    for (const Convolution::Slide& slide : convolution_.slides)
      grid.push_back(make_axis(slide.position.name(), {0, ceil_div(slide.position->range.end, tiling_.size)}, false));
    return grid;
  }

  Element tile_of_image() const {
    return [this](const Expr& tile, const Expr& row, const Expr& column, const Expr& channel) {
      std::vector<Expr> place = unravel(tile, grid_);
      place.end()[-2] = place.end()[-2] * tiling_.size + row;
      place.back() = place.back() * tiling_.size + column;
      place.push_back(channel);
      return image_(place);
    };
  }

  /// Two stages over (tile, row, column, `lane`): one that transforms `source` down, and one that transforms that
  /// across.
  std::array<TenExpr, 2> transform_tiles(const std::string& suffix, Transform transform, const Axis& lane,
                                         const Element& source) const {
    const auto pass = [&](int along, std::int64_t rows, const Element& element) {
      const std::int64_t count = transform == transform_data ? side() : tiling_.size;
      const std::vector<Axis> axes =
          make_axes({tile_count(), along == 1 ? count : rows, along == 1 ? side() : count, lane.extent()},
                    {"tile", "row", "column", "lane"});
      std::vector<Expr> line;
      for (int i = 0; i < side(); ++i)
        line.push_back(element(axes[0], along == 1 ? Expr(DimExpr(i)) : axes[1],
                               along == 1 ? axes[2] : Expr(DimExpr(i)), axes[3]));
      return convolution_.part(suffix + (along == 1 ? "_down" : ""), axes, pick(transform(line), axes[along]));
    };
    const TenExpr down = pass(1, side(), source);
    return {down, pass(2, *down.shape()[1].as_constant(), std::ref(down))};
  }

  TenExpr make_filter() const {
    const std::string name = convolution_.stage.name() + "_filter";
    if (convolution_.has_constant_filter())
      return make_constant(name, transform_constant_filter(convolution_, layout_));
    const std::vector<Axis> axes =
        make_axes(layout_.shape(convolution_), {"block", "row", "column", "panel", "channel", "lane"});
    const Expr feature = axes[0] * layout_.block + axes[3] * layout_.panel + axes[5];
    const auto spread = [&](const Axis& point, const std::function<Expr(const Expr&)>& tap) {
      const std::array taps = {tap(DimExpr(0)), tap(DimExpr(1)), tap(DimExpr(2))};
      std::vector<Expr> values;
      for (const auto& [a, b, c] : filter_matrix(tiling_.size))
        values.push_back(b != 0 ? a * taps[0] + c * taps[2] + b * taps[1] : a != 0 ? a * taps[0] : taps[2]);
      return pick(values, point);
    };
    // Spare lanes repeat the last feature.
    const Expr last = convolution_.feature.extent() - 1;
    const Expr k = (convolution_.feature.extent() % layout_.block) == 0 ? feature : min(feature, last);
    return convolution_.part("_filter", axes, spread(axes[2], [&](const Expr& s) {
                               return spread(axes[1],
                                             [&](const Expr& r) { return convolution_.filter_at(k, axes[4], r, s); });
                             }));
  }

  TenExpr make_products() const {
    const std::vector<Axis> axes =
        make_axes({tile_count(), side(), side(), convolution_.feature.extent()}, {"tile", "row", "column", "feature"});
    const Axis c = reduce_axis("channel", convolution_.channel.extent());
    return convolution_.part(
        "_products", axes,
        sum(tiles_[1](axes[0], axes[1], axes[2], c) * filter_(layout_.place(axes[1], axes[2], axes[3], c)), {c}));
  }

  TenExpr make_finished() const {
    const std::vector<Axis> axes = convolution_.axes();
    const Axis& y = axes.end()[-3];
    const Axis& x = axes.end()[-2];
    const int size = tiling_.size;
    const Expr tile = substitute(flat_offset(grid_), {{grid_.end()[-2], y / size}, {grid_.back(), x / size}});
    return convolution_.turned(
        repaired(sums_[1](tile, y % size, x % size, axes.back()), convolution_.sum_over(image_)));
  }

  /// Gives the loop over tasks, and the one over the panels of features of one tile.
  std::pair<Axis, Axis> schedule_tasks(Stage stage) const {
    std::vector<Axis> grid = stage.loops();
    const auto [block, features] = stage.split(grid.back(), layout_.block);
    const auto [panel, in_panel] = stage.split(features, layout_.panel);
    const auto [across, column] = stage.split(grid.end()[-2], tiling_.size);
    const auto [down, row] = stage.split(grid.end()[-3], tiling_.size);
    stage.reorder({down, across, row, column});
    grid.resize(grid.size() - 3, down);
    grid.insert(grid.end(), {down, across});
    const auto [tiles, tile] = stage.split(fuse_all(stage, grid), tiling_.tiles);
    // Each vector has its own copy of the repair, which is slow to compile.
    const auto [vector, lane] = stage.split(in_panel, lanes_);
    stage.reorder({tiles, block, tile, panel, row, column, vector, lane}).vectorize(lane);
    const Axis task = stage.fuse(tiles, block);
    if (tiling_.is_parallel) stage.parallel(task);
    return {task, panel};
  }

  /// The last three loops are the row, the column and a panel of lanes.
  Stage schedule_pass(Stage stage, int pass) const {
    const std::vector<Axis> loops = stage.loops();
    const Axis& along = loops.end()[pass == 0 ? -3 : -2];
    const auto [vector, lane] = stage.split(loops.back(), lanes_);
    return stage.reorder({loops.end()[pass == 0 ? -2 : -3], vector, along, lane}).unroll(along).vectorize(lane);
  }

  Stage schedule_products(Stage stage) const {
    const std::vector<Axis> loops = stage.loops();
    const auto [panel, lane] = stage.split(loops[3], layout_.panel);
    const auto [block, step] = stage.split(loops[4], longest_chain);
    return stage.reorder({loops[1], loops[2], panel, block, loops[0], lane, step}).tensorize(loops[0]);
  }

  void schedule_filter(Stage stage) const {
    const std::vector<Axis> loops = stage.loops();
    const auto [vector, lane] = stage.split(loops[5], lanes_);
    stage.reorder({loops[0], loops[3], loops[4], vector, loops[1], loops[2], lane});
    stage.unroll(loops[1]).unroll(loops[2]).vectorize(lane);
    share_among_threads(stage, std::array{loops[0], loops[3]}, 100 * estimate_points(std::span(loops).last(2)));
  }

  Convolution convolution_;
  Tiling tiling_;
  FilterLayout layout_;
  int lanes_;
  std::vector<Axis> grid_;
  TenExpr image_;
  std::array<TenExpr, 2> tiles_;
  TenExpr filter_;
  TenExpr products_;
  std::array<TenExpr, 2> sums_;
  TenExpr finished_;
};

}  // namespace
}  // namespace winograd

std::optional<TenExpr> plan_winograd(const Convolution& convolution, Recipe& recipe) {
  const auto suits = [](const Convolution::Slide& slide) { return slide.taps() == 3 && slide.stride == 1; };
  const DType type = convolution.reduction.dtype();
  if (recipe.is_strict || !is_float(type) || !std::ranges::all_of(convolution.slides, suits) ||
      !convolution.channel.extent().as_constant())
    return std::nullopt;
  const auto extent = [](const Axis& axis) { return estimate(axis->range.extent(), 56); };
  const std::optional<winograd::Tiling> tiling = winograd::choose_tiling(
      {type, estimate_points(convolution.batch, 2), extent(convolution.slides[0].position),
       extent(convolution.slides[1].position), extent(convolution.channel), extent(convolution.feature),
       convolution.has_constant_filter(), 4 * recipe.constant_bytes <= 16 * recipe.target.l2_bytes},
      recipe.target, recipe.choose);
  if (!tiling) return std::nullopt;
  const winograd::Plan plan(convolution, *tiling, recipe.target);
  recipe.steps.emplace_back([plan, &target = recipe.target](Schedule& schedule) { plan.schedule(schedule, target); });
  return convolution.turned_back(plan.stage(), recipe);
}

}  // namespace tenloom
