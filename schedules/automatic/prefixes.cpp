#include <algorithm>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/plain_loops.hpp"
#include "schedules/automatic/reductions.hpp"
#include "schedules/patterns.hpp"
#include "schedules/plan.hpp"

namespace tenloom {
namespace {

/// Past this many terms, a running `f32` sum is kept in `f64`.
constexpr double longest_narrow_prefix = 8192;
constexpr std::int64_t column_block = 512;

/// Neighbouring results along the last axis accumulate side by side.
void schedule_down_columns(Stage stage, std::vector<Axis> outer, const Axis& step, int lanes, double work) {
  const auto [block, rest] = stage.split(outer.back(), column_block);
  const auto [vector, lane] = stage.split(rest, lanes);
  const double width = std::min<double>(estimate(outer.back()->range.extent()), column_block);
  outer.back() = block;
  std::vector<Axis> order = outer;
  order.insert(order.end(), {step, vector, lane});
  stage.reorder(order).vectorize(lane);
  share_among_threads(stage, outer, work * width);
}

/// Each lane has a row, and square tiles are turned in registers.
void schedule_along_rows(Stage stage, std::span<const Axis> outer, const Axis& step, int lanes, double work) {
  const auto [rows, lane] = stage.split(fuse_all(stage, outer), lanes);
  const auto [tile, column] = stage.split(step, lanes);
  stage.reorder({rows, tile, column, lane}).unroll(column).vectorize(lane);
  share_among_threads(stage, {&rows, 1}, work * lanes);
}

}  // namespace

std::optional<TenExpr> plan_prefix(const TenExpr& stage, Recipe& recipe) {
  const Compute& compute = *stage->as<Compute>();
  const std::optional<Expr> reduction = main_reduction(compute.bodies);
  if (!reduction || has_checks(compute)) return std::nullopt;
  const auto along =
      std::ranges::find_if(compute.axes, [&](const Axis& axis) { return match_prefix(*reduction, axis).has_value(); });
  if (along == compute.axes.end() || !can_stand_alone(compute, *reduction)) return std::nullopt;

  const auto& [steps, reducer] = *(*reduction)->as<node::Reduce>();
  TenExpr result = stage;
  if (reducer->kind == Reducer::Kind::sum && reduction->dtype() == f32 &&
      estimate_points(steps, HUGE_VAL) > longest_narrow_prefix) {
    const std::vector<Expr>& parts = (*reduction)->operands[0]->operands;
    const Expr total = cast(f32, sum(select(parts[0], cast(f64, parts[1]), 0), steps));
    result = with_bodies(stage, replace_reduction(compute.bodies, *reduction, {&total, 1}));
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

}  // namespace tenloom
