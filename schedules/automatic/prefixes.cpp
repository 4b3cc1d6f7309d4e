#include <algorithm>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/frame.hpp"
#include "schedules/automatic/plain_loops.hpp"
#include "schedules/automatic/reductions.hpp"
#include "schedules/axis_lists.hpp"
#include "schedules/patterns.hpp"
#include "schedules/rewrite.hpp"

namespace tenloom {
namespace {

constexpr std::int64_t prefix_column_block = 512;
/// No power of two, so that neighbouring blocks fall in different sets of the cache.
constexpr std::int64_t block_length = longest_chain - 32;
constexpr double unknown_length = 1 << 20;

/// Neighbouring results along the last axis accumulate side by side.
void schedule_down_columns(Stage stage, std::vector<Axis> outer, const Axis& step, int lanes, double work) {
  const auto [block, rest] = stage.split(outer.back(), prefix_column_block);
  const auto [vector, lane] = stage.split(rest, lanes);
  const double width = std::min<double>(estimate(outer.back()->range.extent()), prefix_column_block);
  outer.back() = block;
  stage.reorder(chained({outer, {step, vector, lane}})).vectorize(lane);
  share_among_threads(stage, outer, work * width);
}

/// Each lane has a row, and square tiles are turned in registers.
void schedule_along_rows(Stage stage, std::span<const Axis> outer, const Axis& step, int lanes, double work) {
  const auto [rows, lane] = stage.split(fuse_all(stage, outer), lanes);
  const auto [tile, column] = stage.split(step, lanes);
  stage.reorder({rows, tile, column, lane}).unroll(column).vectorize(lane);
  share_among_threads(stage, {&rows, 1}, work * lanes);
}

std::optional<TenExpr> plan_running(const TenExpr& stage, Recipe& recipe, bool is_part);

/// A few long rows are cut into blocks, which run side by side. Each result then takes in the blocks before its own.
TenExpr plan_in_blocks(const TenExpr& stage, const Expr& reduction, Recipe& recipe) {
  const Compute& compute = *stage->as<Compute>();
  const auto& [steps, reducer] = *reduction->as<node::Reduce>();
  const Prefix prefix = *match_prefix(reduction, compute.axes.back());
  const DimExpr length = steps[0].extent();
  const std::vector<Axis> batch(compute.axes.begin(), compute.axes.end() - 1);
  const auto at = [&](const TenExpr& tensor, const std::vector<Expr>& last) {
    std::vector<Expr> point(batch.begin(), batch.end());
    point.insert(point.end(), last.begin(), last.end());
    return elements_at(tensor, point);
  };
  const auto where = [&](const Expr& condition, std::vector<Expr> values) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = select(condition, values[i], reducer->identities[i]);
    return values;
  };
  const auto running = [&](const char* suffix, std::vector<Axis> axes, const Axis& step, bool is_exclusive,
                           const std::vector<Expr>& terms) {
    const Expr gap = prefix.is_reversed ? step - axes.back() : axes.back() - step;
    axes.insert(axes.begin(), batch.begin(), batch.end());
    const TenExpr part = derive_stage(compute, stage.name() + suffix, axes,
                                      reduce(reducer, where(gap >= (is_exclusive ? 1 : 0), terms), {step}));
    return *plan_running(part, recipe, true);
  };

  const std::vector<Axis> inside =
      make_axes({(length + block_length - 1) / block_length, block_length}, {"block", "place"});
  const Axis step = reduce_axis("k", block_length);
  const Expr offset = inside[0] * block_length + step + (!prefix.is_exclusive ? 0 : prefix.is_reversed ? 1 : -1);
  const TenExpr within =
      running("_within", inside, step, false,
              where(offset >= 0 && offset < length, substitute(prefix.values, {{steps[0], offset}})));
  const Axis other = reduce_axis("k", inside[0].extent());
  const TenExpr before = running("_before", make_axes({inside[0].extent()}, {"block"}), other, true,
                                 at(within, {other, prefix.is_reversed ? 0 : block_length - 1}));

  const Axis& own = compute.axes.back();
  std::vector<Expr> operands = at(before, {own / block_length});
  std::ranges::copy(at(within, {own / block_length, own % block_length}), std::back_inserter(operands));
  TenExpr whole = with_bodies(stage, replace_reduction(compute.bodies, reduction, combine(*reducer, operands)));
  plan_plain_loops(whole, recipe);
  return whole;
}

std::optional<TenExpr> plan_running(const TenExpr& stage, Recipe& recipe, bool is_part) {
  const Compute& compute = *stage->as<Compute>();
  const std::optional<Expr> reduction = main_reduction(compute.bodies);
  if (!reduction || has_checks(compute) || estimate_points(compute.axes) == 0) return std::nullopt;
  const std::optional<Axis> along = prefix_axis(*reduction, compute.axes);
  if (!along || !can_stand_alone(compute, *reduction)) return std::nullopt;

  const auto& [steps, reducer] = *(*reduction)->as<node::Reduce>();
  if (estimate_points(compute.axes, unknown_length) >= 8.0 * block_length &&
      estimate_points(compute.axes, unknown_length) < 4 * estimate_points(steps, unknown_length) &&
      along->same_as(compute.axes.back()) && !is_part)
    return plan_in_blocks(stage, *reduction, recipe);
  TenExpr result = stage;
  if (reducer->kind == Reducer::Kind::sum && reduction->dtype() == f32 &&
      estimate_points(steps, HUGE_VAL) > longest_chain) {
    const std::vector<Expr>& parts = (*reduction)->operands[0]->operands;
    const Expr total = cast(f32, sum(select(parts[0], cast(f64, parts[1]), 0), steps));
    result = with_total(stage, *reduction, total);
  }
  recipe.steps.emplace_back([result, axis = *along, &target = recipe.target](Schedule& schedule) {
    const Compute& own = *result->as<Compute>();
    Stage loops = schedule[result].accumulate(axis);
    std::vector<Axis> outer = loops.loops();
    const Axis step = outer.back();
    outer.pop_back();
    if (estimate_points(outer) < 2) return;
    const int lanes = std::min(lanes_for((*main_reduction(own.bodies))->operands, target), 16);
    const double work = estimate_work(own.bodies);
    if (axis.same_as(own.axes.back()))
      schedule_along_rows(loops, outer, step, lanes, work);
    else
      schedule_down_columns(loops, outer, step, lanes, work);
  });
  return result;
}

}  // namespace

std::optional<TenExpr> plan_prefix(const TenExpr& stage, Recipe& recipe) { return plan_running(stage, recipe, false); }

}  // namespace tenloom
