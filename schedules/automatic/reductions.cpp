#include "schedules/automatic/reductions.hpp"

#include <algorithm>
#include <cmath>

#include "edsl/graph.hpp"
#include "edsl/index/integers.hpp"
#include "edsl/ops/indexing.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/frame.hpp"
#include "schedules/automatic/plain_loops.hpp"
#include "schedules/axis_lists.hpp"
#include "schedules/patterns.hpp"
#include "schedules/rewrite.hpp"

namespace tenloom {
namespace {

constexpr double terms_in_a_block = 32768;
/// With this many results there is work for all threads without cutting the reduction.
constexpr double many_results = 64;
constexpr std::int64_t rows_in_a_block = 256;
/// What a reduction's extent counts as when it is known only at the call.
constexpr double unknown_terms = 1 << 20;
/// The same for the rows of a matrix that is summed down its columns.
constexpr double unknown_rows = 8192;

bool is_long_f32_sum(const Expr& reduction, double lanes) {
  const node::Reduce& reduce = *reduction->as<node::Reduce>();
  return reduce.reducer->kind == Reducer::Kind::sum && reduction.dtype() == f32 &&
         estimate_points(reduce.axes, unknown_terms) > longest_chain * lanes;
}

/// `value` as an `f64`, with the cast inside its guards, where they can still be recognised.
Expr widened(const Expr& value) {
  if (!value->is(Op::select) || !value->operands[2]->as<node::Constant>() || !conjunction_of(value->operands[0]))
    return cast(f64, value);
  const Scalar otherwise = value->operands[2]->as<node::Constant>()->value;
  return select(value->operands[0], widened(value->operands[1]),
                make_constant(Scalar::of(f64, otherwise.as<double>())));
}

/// How a reduction is cut into partial ones.
struct Cut {
  std::vector<Axis> others;  ///< The reduction's axes outside `run`.
  std::vector<Axis> run;     ///< Its last axes, walked as one.
  std::int64_t lanes = 1;    ///< Neighbours along the run that are reduced separately.
  std::int64_t block = 0;    ///< Steps of the first axis, or of the run, that are reduced separately; 0 for all.
  bool widens = false;
  bool is_shared = false;  ///< Whether the blocks are tasks. Otherwise they only keep a sum's chains short.

  std::shared_ptr<const Reducer> reducer(const Expr& reduction) const {
    return widens ? make_reducer(Reducer::Kind::sum, f64) : reduction->as<node::Reduce>()->reducer;
  }
};

/// Whether several results take the same terms of the largest read, which then stay in cache.
bool has_shared_read(const Compute& compute, const Expr& reduction) {
  const std::optional<Expr> read = largest_read(reduction->operands);
  return !read || std::ranges::any_of(compute.axes, [&](const Axis& axis) {
    return axis->range.extent() != 1 && !contains((*read)->free_axes, axis);
  });
}

Cut choose_cut(const Compute& compute, const Expr& reduction, const Recipe& recipe) {
  const Target& target = recipe.target;
  const std::vector<Axis>& axes = reduction->as<node::Reduce>()->axes;
  // A search's second value is the position, which is the same however the axes are walked.
  const auto in_run = static_cast<std::ptrdiff_t>(count_contiguous(std::span(reduction->operands).first(1), axes));
  Cut cut{{axes.begin(), axes.end() - in_run}, {axes.end() - in_run, axes.end()}};

  const double run_length = estimate_points(cut.run, unknown_terms);
  const int lanes = lanes_for(reduction->operands, target);
  double results = estimate_points(compute.axes);
  bool is_along_rows = results < lanes;
  if (results > 1) {
    const int across = count_gathers(reduction->operands, last_of(compute.axes));
    const int along = count_gathers(reduction->operands, last_of(cut.run));
    is_along_rows = along < across || (along == across && is_along_rows);
  }
  if (is_along_rows && run_length >= 2 * lanes) {
    cut.lanes = recipe.choose.whether("four vectors of partial results", run_length >= 32 * lanes) ? 4 * lanes : lanes;
    cut.widens = is_long_f32_sum(reduction, static_cast<double>(cut.lanes));
    if (cut.widens && cut.others.empty()) {
      cut.block = longest_chain / 2;
      cut.widens = false;
    }
    if (cut.widens && cut.lanes > lanes) cut.lanes = 4L * target.lanes(f64);
  } else {
    cut.widens = is_long_f32_sum(reduction, 1);
    results /= 32;
  }

  const double step = cut.others.empty() ? static_cast<double>(cut.lanes) : estimate_points(std::span(axes).subspan(1));
  const double work = std::max(1.0, cut.lanes > 1 ? 1 : estimate_points(compute.axes));
  if (recipe.site.group) return cut;
  // Down long columns, each block of rows is a task that reads on and on, and needs no wider sums.
  const double terms = estimate_points(axes, unknown_rows);
  if (cut.lanes == 1 && !is_along_rows && cut.others.empty() && terms >= 2 * rows_in_a_block && work >= 128 &&
      terms * work * 4 > 4.0 * static_cast<double>(target.l2_bytes) &&
      (!has_shared_read(compute, reduction) || sweeps_matrix(compute, target))) {
    cut.block = recipe.choose.among("rows in a block", rows_in_a_block, {64, 128, longest_chain});
    cut.is_shared = true;
    cut.widens = false;
  } else if (results < many_results &&
             estimate_points(axes, unknown_terms) >= std::max(2 * terms_in_a_block / work, 1024.0)) {
    cut.block = static_cast<std::int64_t>(std::ceil(std::max(terms_in_a_block / work, 256.0) / std::max(step, 1.0)));
    cut.widens = is_long_f32_sum(reduction, 1);
    cut.is_shared = true;
  }
  return cut;
}

/// The stage of partial results, with the axes of `stage`, then the block and the lane.
TenExpr make_partial_stage(const TenExpr& stage, const Expr& reduction, const Cut& cut) {
  const Compute& compute = *stage->as<Compute>();
  std::vector<Axis> axes;
  AxisValues values;
  for (const Axis& axis : compute.axes) {
    const auto [twin, value] = spatial_twin(axis);
    axes.push_back(twin);
    values.emplace_back(axis, value);
  }
  std::vector<Axis> reduced;
  Expr inside = true;
  // Walks `group` as one axis, in steps of `lanes` and in blocks of `block` steps.
  const auto walk = [&](std::span<const Axis> group, std::int64_t block, std::int64_t lanes) {
    const Index extent = product(extents_of(group));
    const Index steps = ceil_div(extent, lanes);
    Expr offset = reduced.emplace_back(make_axis(group.back().name(), {0, block > 0 ? block : steps}, true));
    if (block > 0) offset = axes.emplace_back(make_axis("block", {0, ceil_div(steps, block)}, false)) * block + offset;
    if (lanes > 1) offset = offset * lanes + axes.emplace_back(make_axis("lane", {0, lanes}, false));
    if (extent % (std::max<std::int64_t>(block, 1) * lanes) != 0) inside = inside && offset < DimExpr(extent);
    const AxisValues digits = pair_up(group, unravel(offset, group));
    values.insert(values.end(), digits.begin(), digits.end());
  };
  for (const Axis& axis : cut.others) walk({&axis, 1}, axis.same_as(cut.others[0]) ? cut.block : 0, 1);
  walk(cut.run, cut.others.empty() ? cut.block : 0, cut.lanes);

  std::vector<Expr> terms = substitute(with_long_sums_widened(reduction->operands), values);
  if (cut.widens) terms[0] = widened(terms[0]);
  const auto reducer = cut.reducer(reduction);
  for (std::size_t i = 0; i < terms.size() && !inside->as<node::Constant>(); ++i)
    terms[i] = select(inside, terms[i], reducer->identities[i]);
  std::vector<Expr> bodies = reduce(reducer, terms, reduced);

  // Shared blocks go outermost, so that lanes or columns are last.
  if (cut.is_shared)
    std::rotate(axes.begin(), axes.begin() + std::ssize(compute.axes), axes.begin() + std::ssize(compute.axes) + 1);
  return derive_stage(compute, stage.name() + "_part", axes, bodies);
}

/// The four quarters of the lanes of partial results, and any blocks, combined into one.
TenExpr fold_quarters(const TenExpr& partial, const Reducer& reducer, bool has_blocks) {
  const int kept = partial.rank() - (has_blocks ? 2 : 1);
  std::vector<Axis> axes = make_axes(partial.shape().slice(0, kept));
  std::vector<Expr> point(axes.begin(), axes.end());
  std::optional<Axis> block;
  if (has_blocks) point.emplace_back(block.emplace(reduce_axis("block", partial.shape()[kept])));
  const Axis& lane = axes.emplace_back(make_axis("lane", {0, partial.shape()[-1].index() / 4}, false));
  const auto vector = [&](int which) {
    std::vector<Expr> place = point;
    place.push_back(which * lane.extent() + lane);
    return elements_at(partial, place);
  };
  const auto both = [&](std::vector<Expr> first, const std::vector<Expr>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return combine(reducer, first);
  };
  std::vector<Expr> bodies = both(both(vector(0), vector(1)), both(vector(2), vector(3)));
  if (block) bodies = with_long_sums_widened(std::array{sum(bodies[0], {*block})});
  return make_compute(partial.name() + "s", axes, bodies);
}

/// `stage` with its reduction made over the partial results.
TenExpr combine_partial_results(const TenExpr& stage, const Expr& reduction, const Cut& cut, const TenExpr& partial) {
  const Compute& compute = *stage->as<Compute>();
  std::vector<Expr> indices(compute.axes.begin(), compute.axes.end());
  std::vector<Axis> reduced;
  if (cut.is_shared) indices.emplace(indices.begin(), reduced.emplace_back(reduce_axis("block", partial.shape()[0])));
  if (cut.lanes > 1) indices.emplace_back(reduced.emplace_back(reduce_axis("lane", partial.shape()[-1])));
  const std::vector<Expr> terms = elements_at(partial, indices);
  std::vector<Expr> results = reduce(cut.reducer(reduction), terms, reduced);
  results[0] = cast(reduction.dtype(), results[0]);
  return with_bodies(stage, with_long_sums_widened(replace_reduction(compute.bodies, reduction, results)));
}

/// Short rows are finished a vector of them at a time, which turns their lanes in registers.
void schedule_lanes(Schedule& schedule, const TenExpr& whole, const std::vector<TenExpr>& partials, const Site& site,
                    const Target& target) {
  for (const TenExpr& partial : partials) {
    Frame frame(schedule[partial], site.inside());
    frame.stage.vectorize(frame.spatial.back());
  }
  Frame frame(schedule[whole], site);
  if (site.group) return schedule_plain_loops(std::move(frame), target);
  frame.stage.unroll(frame.reduced[0]);
  const double work = estimate_work(partials[0]->as<Compute>()->bodies) * estimate(partials[0].shape()[-1].index());
  std::vector<Axis> rows = frame.spatial;
  const int lanes = lanes_for(whole->as<Compute>()->bodies, target);
  const bool is_short = work < 1024 && estimate_points(rows) >= 4 * lanes &&
                        count_contiguous(whole->as<Compute>()->bodies, rows) == rows.size();
  if (is_short) {
    const auto [block, lane] = frame.stage.split(last_of(rows), lanes);
    const auto split = rows.begin() + position_in(rows, last_of(frame.spatial));
    *split = block;
    rows.erase(split + 1, rows.end());
    frame.stage.vectorize(lane);
  }
  const std::optional<Axis> row = frame.share(rows, std::min(work * (is_short ? lanes : 1), 1e6));
  for (const TenExpr& partial : row ? std::span(partials) : std::span<const TenExpr>())
    schedule[partial].compute_at(whole, *row);
}

}  // namespace

std::vector<Expr> with_long_sums_widened(std::span<const Expr> roots) {
  const auto rebuild = [](const Expr& expr, std::vector<Expr> operands) {
    if (!expr->as<node::Component>() || !is_long_f32_sum(operands[0], 1))
      return with_operands(expr, std::move(operands));
    return cast(f32, sum(widened(operands[0]->operands[0]), operands[0]->as<node::Reduce>()->axes));
  };
  return transform(roots, rebuild, [](const Expr& expr) { return expr->has_reduction; });
}

TenExpr plan_reduction(const TenExpr& stage, Recipe& recipe) {
  const Compute& compute = *stage->as<Compute>();
  const Expr reduction = *main_reduction(compute.bodies);
  const Target& target = recipe.target;
  const bool is_empty = estimate_points(compute.axes) * estimate_points(reduction->as<node::Reduce>()->axes) == 0;
  const Site site = recipe.site;
  const Cut cut = !is_empty && can_stand_alone(compute, reduction) ? choose_cut(compute, reduction, recipe) : Cut();
  if (cut.lanes == 1 && cut.block == 0) {
    TenExpr whole = with_bodies(stage, with_long_sums_widened(compute.bodies));
    recipe.steps.emplace_back([whole, site, &target, choose = recipe.choose](Schedule& schedule) {
      schedule_plain_loops({schedule[whole], site}, target, choose);
    });
    return whole;
  }

  std::vector<TenExpr> partials = {make_partial_stage(stage, reduction, cut)};
  if (!cut.is_shared && (cut.lanes >= 16 || cut.block > 0))
    partials.push_back(fold_quarters(partials[0], *cut.reducer(reduction), cut.block > 0));
  // A tile with few rows has nothing else to do while it takes in their lanes one after another.
  if (site.group && site.group->rows < 4 && partials.back().shape()[-1] == 16 && partials.size() > 1)
    partials.push_back(fold_quarters(partials.back(), *cut.reducer(reduction), false));
  TenExpr whole = combine_partial_results(stage, reduction, cut, partials.back());
  recipe.steps.emplace_back([whole, partials, site, in_blocks = cut.is_shared, &target](Schedule& schedule) {
    if (!in_blocks) return schedule_lanes(schedule, whole, partials, site, target);
    schedule_plain_loops(schedule[partials[0]], target);
    schedule_plain_loops(schedule[whole], target);
  });
  return whole;
}

}  // namespace tenloom
