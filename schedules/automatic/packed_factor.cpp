#include "schedules/automatic/packed_factor.hpp"

#include <algorithm>
#include <utility>

#include "schedules/automatic/frame.hpp"
#include "schedules/automatic/traffic.hpp"
#include "schedules/axis_lists.hpp"
#include "schedules/patterns.hpp"

namespace tenloom {
namespace {

/// How many steps of the depth are packed for every panel before the next are begun, so that each row of the source is
/// read in order and each panel is written in long pieces.
constexpr std::int64_t rows_packed_at_a_time = 16;

/// Whether the packer can make a stage over (batch, `depth`, `position`), one block of the depth at a time. The first
/// `blocked` axes of the depth are not whole in a block.
bool suits_packer(const Compute& compute, std::span<const Axis> depth, std::size_t blocked) {
  const std::optional<PatchCopy> copy = match_patch_copy(compute.axes, compute.bodies[0], compute.axes.back());
  if (!copy) return false;
  std::vector<Axis> rest(depth.begin(), depth.end());
  const auto is_tap = [&](const Axis& axis) {
    return (copy->rows.tap && copy->rows.tap->same_as(axis)) || (copy->columns.tap && copy->columns.tap->same_as(axis));
  };
  if (std::ranges::any_of(depth.first(blocked),
                          [&](const Axis& axis) { return is_tap(axis) && axis->range.extent() != 1; }))
    return false;
  for (const std::optional<Axis>& tap : {copy->columns.tap, copy->rows.tap}) {
    if (tap && (rest.empty() || !rest.back().same_as(*tap))) return false;
    if (tap) rest.pop_back();
  }
  std::erase_if(rest, [](const Axis& axis) { return axis->range.extent() == 1; });
  return rest.empty() || (rest.size() == 1 && stride_along(copy->read, rest[0], facts_inside(compute.axes)));
}

}  // namespace

PackedFactor::PackedFactor(const TenExpr& stage, const Product& product, int side, const Recipe& recipe) : side_(side) {
  const Product::Side& own = product.sides[side];
  is_regular_ = std::ranges::none_of(reads_in({&own.factor, 1}), [&](const Expr& read) {
    return std::ranges::count(recipe.irregular, read->as<node::Read>()->tensor.node(), &TenExpr::node) > 0;
  });
  std::vector<Axis> axes;
  ProductPoint point;
  double repeats = 1;
  for (const Product::BatchIndex& index : product.batch) {
    const bool matters = contains(own.factor->free_axes, index.axis);
    if (matters)
      batch_.push_back(point.batch.size());
    else
      repeats *= estimate(index.extent(), 4);
    point.batch.push_back(matters ? axes.emplace_back(make_axis(index.axis.name(), {0, index.extent()}, false))
                                  : Expr(DimExpr(0)));
  }
  for (const Axis& axis : product.depth) point.depth.emplace_back(axes.emplace_back(spatial_twin(axis).first));
  point.positions[side] =
      axes.emplace_back(make_axis(own.run.size() == 1 ? own.run[0].name() : "p", {0, own.extent()}, false));
  const Compute& source = *stage->as<Compute>();
  const std::optional<Expr> largest = largest_read({&own.factor, 1});
  const std::string& name = largest ? (*largest)->as<node::Read>()->tensor.name() : stage.name();
  Expr value = product.factor_at(side, point);
  if (const auto* narrow = value->is(Op::cast) ? value->operands[0]->as<node::Read>() : nullptr;
      narrow && narrow->tensor->as<Array>()) {
    narrow_ = derive_stage(source, name + "_narrow", axes, {value->operands[0]});
    value = cast(value.dtype(), (*narrow_)(std::vector<Expr>(axes.begin(), axes.end())));
  }
  tensor_ = derive_stage(source, name + "_packed", axes, {value});

  const Compute& packed = *(*tensor_)->as<Compute>();
  const Expr& body = packed.bodies[0];
  const Facts facts = facts_inside(axes);
  const auto steps_evenly = [&](const Axis& axis) {
    const std::optional<Index> stride = stride_along(body, axis, facts);
    return stride && !stride->varies();
  };
  // Several reduction axes reach the tile as one depth, or as a table of constants.
  const bool has_fixed_strides =
      product.depth.size() == 1 ||
      (body->as<node::Read>() && body->as<node::Read>()->tensor.shape().size().as_constant() &&
       strides_of(body->as<node::Read>()->tensor).empty() && estimate_points(product.depth, 0) > 0);
  const bool is_plain =
      is_regular_ && body->as<node::Read>() && !source.safety.speculative.contains(own.factor.node()) &&
      packed.safety.speculative.empty() && has_fixed_strides &&
      std::ranges::all_of(body->operands, [](const Expr& index) { return index->index.has_value(); }) &&
      std::ranges::all_of(std::span(axes).subspan(batch_.size()), steps_evenly);
  // What a loop does not change is packed before it.
  if ((*tensor_)->region() != stage->region()) repeats *= 64;
  const auto is_single = [](const Axis& axis) { return axis->range.extent() == 1; };
  const auto after_run = source.axes.begin() + position_in(source.axes, own.run.back()) + 1;
  traits_ = {estimate(own.extent(), 1024), classify(product, is_plain), is_plain,
             std::all_of(after_run, source.axes.end(), is_single), repeats};
}

Source PackedFactor::classify(const Product& product, bool is_plain) const {
  const Compute& packed = *(*tensor_)->as<Compute>();
  if (product.sides[side_].sliding_window()) {
    const bool has_long_runs = is_plain && product.depth.size() > 2 &&
                               stride_along(packed.bodies[0], packed.axes.end()[-2], facts_inside(packed.axes)) == 1 &&
                               estimate_points(std::span(product.depth).last(2)) >= 8;
    return has_long_runs ? Source::along_depth : Source::window;
  }
  if (narrow_) return Source::narrow;
  const std::optional<Expr> read = largest_read(packed.bodies);
  if (!read) return Source::computed;
  if (read->same_as(packed.bodies[0]) && (*read)->as<node::Read>()->tensor->as<Array>()) return Source::constant;
  const Facts facts = facts_inside(packed.axes);
  if (stride_along(*read, packed.axes.back(), facts) == 1) return Source::contiguous;
  const auto is_contiguous = [&](const Axis& axis) {
    return axis->range.extent() != 1 && stride_along(*read, axis, facts) == 1;
  };
  const auto depth = std::span(packed.axes).subspan(batch_.size(), product.depth.size());
  return std::ranges::any_of(depth, is_contiguous) ? Source::along_depth : Source::computed;
}

Expr PackedFactor::at(const ProductPoint& point) const {
  std::vector<Expr> indices;
  for (const std::size_t index : batch_) indices.push_back(point.batch[index]);
  indices.insert(indices.end(), point.depth.begin(), point.depth.end());
  indices.push_back(*point.positions[side_]);
  return (*tensor_)(indices);
}

void PackedFactor::inline_producers(Schedule& schedule, const Recipe& recipe) const {
  for (const Expr& read : reads_in((*tensor_)->as<Compute>()->bodies)) {
    const TenExpr& producer = read->as<node::Read>()->tensor;
    const bool is_read_whole = producer.shape().size() == tensor_->shape().size();
    if (is_read_whole && producer->region() == (*tensor_)->region() &&
        recipe.read_once.contains(producer.node().get()) && !has_checks(*producer->as<Compute>()))
      schedule[producer].compute_inline();
  }
}

void PackedFactor::schedule(Schedule& schedule, const FactorBlocking& blocking, bool is_columns, const Place& task,
                            const Recipe& recipe) const {
  Stage stage = schedule[*tensor_];
  const Compute& compute = *(*tensor_)->as<Compute>();
  std::vector<Axis> outer(compute.axes.begin(), compute.axes.begin() + std::ssize(batch_));
  std::vector<Axis> inner(compute.axes.begin() + std::ssize(batch_), compute.axes.end() - 1);
  const Axis& position = compute.axes.back();
  const int lanes = recipe.target.lanes(tensor_->dtype());
  const bool is_patches =
      is_regular_ && traits_.source == Source::window && suits_packer(compute, inner, task.blocked_axes);

  // The tile takes its rows at any stride, so where they lie along the depth they are simply copied.
  const std::optional<Expr> read = largest_read(compute.bodies);
  const bool copies_rows = !is_columns && !is_patches && traits_.source != Source::constant && read &&
                           stride_along(*read, inner.back(), facts_inside(compute.axes)) == 1;
  const std::int64_t panel = is_columns || traits_.source == Source::constant ? blocking.tile : blocking.block;
  std::vector<Expr> layout(outer.begin(), outer.end());
  layout.push_back(copies_rows ? position : position / panel);
  layout.insert(layout.end(), inner.begin(), inner.end());
  if (!copies_rows) layout.push_back(position % panel);
  if (is_columns && traits_.source == Source::constant) {
    // In the order of a task's calls, since the tile asks ahead for whatever follows its panel.
    const auto cut = layout.begin() + std::ssize(outer) + 1 + static_cast<std::ptrdiff_t>(task.cut.axis);
    const Expr depth = std::exchange(*cut, *cut % task.cut.step);
    layout[outer.size()] = position / blocking.block;
    layout.insert(cut, {depth / task.cut.step, position % blocking.block / panel});
  }
  stage.transform_layout(layout);
  if (narrow_) schedule[*narrow_].transform_layout(layout);

  const auto [vectors, lane] = copies_rows ? stage.split(inner.back(), lanes) : stage.split(position, panel);
  if (copies_rows) {
    inner.back() = vectors;
    outer.push_back(position);
  } else if (traits_.source == Source::contiguous && inner.size() == 1) {
    const auto [rows, row] = stage.split(inner[0], rows_packed_at_a_time);
    outer.insert(outer.end(), {rows, vectors});
    inner = {row};
  } else {
    outer.push_back(vectors);
  }
  stage.reorder(chained({outer, inner, {lane}}));
  if (is_patches)
    stage.tensorize(inner[0]);
  else
    stage.vectorize(
        panel > recipe.target.tile_columns(tensor_->dtype()) && !copies_rows ? stage.split(lane, lanes).second : lane);

  if (blocking.packing == Packing::per_task)
    stage.compute_at(task.stage, task.loop);
  else
    share_among_threads(stage, outer,
                        estimate_points(inner) * estimate(lane->range.extent()) * estimate_work(compute.bodies));
  if (blocking.packing == Packing::whole) inline_producers(schedule, recipe);
}

}  // namespace tenloom
