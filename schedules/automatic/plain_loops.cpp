#include "schedules/automatic/plain_loops.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "edsl/traverse.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/patterns.hpp"
#include "schedules/plan.hpp"

namespace tenloom {
namespace {

/// Less work than this, in simple operations on single elements, does not pay for another thread.
constexpr double smallest_task = 32768;
/// A row longer than this is cut into blocks, so that one row can keep several threads busy.
constexpr std::int64_t longest_row = 8192;
/// A reduction down the columns of a matrix walks this many of them at a time, for the prefetcher's sake.
constexpr std::int64_t column_block = 512;
/// A transposition goes in square blocks for the cache, and in each, in square tiles that are turned in registers.
constexpr std::int64_t transposed_block = 64;
constexpr std::int64_t transposed_tile = 8;
constexpr double largest_unrolled_window = 25;

Facts facts_at(const Expr& read) { return facts_inside(read->free_axes); }

/// The axis along which the largest read is contiguous, if that is one of `outer`: the stage transposes.
std::optional<Axis> transposed_axis(std::span<const Expr> bodies, std::span<const Axis> outer, const Axis& last) {
  const std::optional<Expr> read = largest_read(bodies);
  if (!read) return std::nullopt;
  const Facts facts = facts_at(*read);
  const std::optional<Index> stride = stride_along(*read, last, facts);
  if (!stride || std::abs(estimate(*stride)) < 16) return std::nullopt;
  const auto found =
      std::ranges::find_if(outer, [&](const Axis& axis) { return stride_along(*read, axis, facts) == 1; });
  return found == outer.end() ? std::nullopt : std::optional(*found);
}

/// An axis of `outer` along which a vector of some read stays the same, so that several rows can share its load.
std::optional<Axis> sharing_axis(std::span<const Expr> bodies, std::span<const Axis> outer, const Axis& last) {
  const std::vector<Expr> reads = reads_in((*main_reduction(bodies))->operands);
  for (auto axis = outer.rbegin(); axis != outer.rend(); ++axis) {
    const auto is_shared = [&](const Expr& read) {
      return contains(read->free_axes, last) && !contains(read->free_axes, *axis);
    };
    if (estimate((*axis)->range.extent()) >= 4 && std::ranges::any_of(reads, is_shared)) return *axis;
  }
  return std::nullopt;
}

/// Whether one math function waits for another, so that only several vectors at a time keep the units busy.
bool chains_math(std::span<const Expr> bodies) {
  std::unordered_set<const ExprNode*> late;
  for (const Expr& expr : post_order(bodies, [](const Expr& part) { return !part->index; })) {
    const auto* operation = expr->as<node::Operation>();
    const bool is_math = operation && info(operation->op).op_class == OpClass::library;
    const bool waits =
        std::ranges::any_of(expr->operands, [&](const Expr& operand) { return late.contains(operand.node()); });
    if (is_math && waits) return true;
    if (is_math || waits) late.insert(expr.node());
  }
  return false;
}

}  // namespace

int count_gathers(std::span<const Expr> roots, const Axis& axis) {
  return static_cast<int>(std::ranges::count_if(reads_in(roots), [&](const Expr& read) {
    const std::optional<Index> stride = stride_along(read, axis, facts_at(read));
    return !stride || std::abs(estimate(*stride)) > 1;
  }));
}

std::size_t count_contiguous(std::span<const Expr> roots, std::span<const Axis> axes) {
  const std::vector<Expr> reads = reads_in(roots);
  const std::vector<Expr> parts =
      post_order(roots, [](const Expr& expr) { return !expr->index && !expr->as<node::Read>(); });
  const auto is_only_an_index = [&](const Axis& axis) {
    return std::ranges::none_of(parts,
                                [&](const Expr& part) { return part->index && contains(part->free_axes, axis); });
  };
  const Axis* inner = nullptr;  // The outermost so far that has more than one value.
  for (std::size_t count = 0; count < axes.size(); ++count) {
    const Axis& outer = axes[axes.size() - 1 - count];
    if (outer->range.extent() == 1) continue;
    const auto joins = [&](const Expr& read) {
      const Facts facts = facts_at(read);
      const std::optional<Index> step = stride_along(read, *inner, facts);
      return step && stride_along(read, outer, facts) == *step * (*inner)->range.extent();
    };
    if (inner && !(is_only_an_index(outer) && is_only_an_index(*inner) && std::ranges::all_of(reads, joins)))
      return count;
    inner = &outer;
  }
  return axes.size();
}

std::optional<Expr> largest_read(std::span<const Expr> roots) {
  const std::vector<Expr> reads = reads_in(roots);
  if (reads.empty()) return std::nullopt;
  return std::ranges::max(reads, {}, [](const Expr& read) { return estimate_points(read->free_axes); });
}

double estimate_work(std::span<const Expr> roots) {
  constexpr double math_function = 12;
  double work = 1;
  for (const Expr& expr :
       post_order(roots, [](const Expr& part) { return !part->index && !part->as<node::Reduce>(); })) {
    if (const auto* reduce = expr->as<node::Reduce>())
      work += estimate_points(reduce->axes) * estimate_work(expr->operands);
    if (const auto* operation = expr->as<node::Operation>(); operation && !expr->index) {
      work += info(operation->op).op_class == OpClass::library ? math_function : 0.5;
    }
    if (expr->as<node::Read>()) ++work;
  }
  return work;
}

int lanes_for(std::span<const Expr> roots, const Target& target) {
  int widest = 1;
  for (const Expr& expr : post_order(roots, [](const Expr& part) { return !part->index; })) {
    if (!expr->index) widest = std::max(widest, size_of(expr.dtype()));
  }
  for (const Expr& root : roots) widest = std::max(widest, size_of(root.dtype()));
  return target.vector_bytes / widest;
}

std::optional<Axis> share_among_threads(Stage stage, std::span<const Axis> loops, double work) {
  if (loops.empty()) return std::nullopt;
  const Index count = product(extents_of(loops));
  if (count == 1 || (count.is_constant() && estimate(count) * work < 2 * smallest_task)) return loops.back();
  Axis fused = fuse_all(stage, loops);
  // Where the count is known only at the call, a small one should come to a single task, which runs inline.
  const double grain = std::ceil(smallest_task / std::max(work, 1.0));
  if (count.is_constant() || grain == 1) {
    stage.parallel(fused);
    return fused;
  }
  const auto [task, step] = stage.split(fused, static_cast<std::int64_t>(grain));
  stage.parallel(task);
  return step;
}

void schedule_plain_loops(Stage stage, const Target& target) {
  const Compute& compute = *stage.tensor()->as<Compute>();
  if (compute.axes.empty()) return;
  const std::vector<Axis> loops = stage.loops();
  const std::span reduced = std::span(loops).subspan(compute.axes.size());
  const std::size_t row_axes = count_contiguous(compute.bodies, compute.axes);
  std::vector<Axis> outer(compute.axes.begin(), compute.axes.end() - static_cast<std::ptrdiff_t>(row_axes));
  Axis row = fuse_all(stage, std::span(compute.axes).last(row_axes));
  double row_length = estimate_points(std::span(compute.axes).last(row_axes));
  const auto cut_row = [&](std::int64_t length) {
    if (estimate(row->range.extent(), HUGE_VAL) <= static_cast<double>(length)) return;
    const auto [block, rest] = stage.split(row, length);
    outer.push_back(block);
    row = rest;
    row_length = outer.size() == 1 ? static_cast<double>(length) : std::min(row_length, static_cast<double>(length));
  };

  std::vector<Axis> inner;
  std::optional<Axis> unrolled;
  const double terms = estimate_points(reduced);
  const bool is_window = terms <= largest_unrolled_window;
  // Cuts an outer loop, and gives the inner part.
  const auto take_from_outer = [&](const Axis& axis, std::int64_t factor) {
    const auto [block, line] = stage.split(axis, factor);
    *std::ranges::find_if(outer, [&](const Axis& other) { return other.same_as(axis); }) = block;
    row_length *= static_cast<double>(factor);
    return line;
  };
  const std::optional<Axis> sharing =
      is_window ? std::nullopt : sharing_axis(compute.bodies, outer, compute.axes.back());
  const bool streams_columns =
      !is_window && !sharing && row_length >= 128 && terms * row_length * 4 > static_cast<double>(target.l2_bytes);
  if (const std::optional<Axis> across =
          reduced.empty() ? transposed_axis(compute.bodies, outer, compute.axes.back()) : std::nullopt) {
    cut_row(transposed_block);
    const auto [tile, line] = stage.split(take_from_outer(*across, transposed_block), transposed_tile);
    inner.push_back(tile);
    unrolled = line;
  } else {
    cut_row(streams_columns ? column_block : longest_row);
  }

  // Each step of a reduction waits for the one before, so it takes several vectors to keep the units busy.
  const int lanes = lanes_for(compute.bodies, target);
  const int vectors = reduced.empty() && chains_math(compute.bodies)                   ? 4
                      : reduced.empty() || streams_columns || (is_window && lanes > 8) ? 1
                      : is_window || sharing                                           ? 2
                                                                                       : 4;
  const auto [step, lane] = stage.split(row, unrolled ? transposed_tile : std::int64_t{lanes} * vectors);
  if (!streams_columns) inner.push_back(step);
  inner.insert(inner.end(), reduced.begin(), reduced.end());
  if (streams_columns) inner.push_back(step);
  if (sharing) unrolled = take_from_outer(*sharing, 4);
  if (unrolled) stage.unroll(inner.emplace_back(*unrolled));

  std::vector<Axis> order = outer;
  order.insert(order.end(), inner.begin(), inner.end());
  order.push_back(lane);
  stage.reorder(order).vectorize(lane);
  for (const Axis& axis : is_window ? reduced : reduced.first(0)) {
    if (axis->range.extent().is_constant() && terms > 0) stage.unroll(axis);
  }
  share_among_threads(stage, outer, row_length * estimate_work(compute.bodies));
}

}  // namespace tenloom
