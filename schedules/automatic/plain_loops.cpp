#include "schedules/automatic/plain_loops.hpp"

#include <algorithm>
#include <cmath>

#include "edsl/traverse.hpp"
#include "schedules/automatic/frame.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/axis_lists.hpp"
#include "schedules/patterns.hpp"

namespace tenloom {
namespace {

/// A row longer than this is cut into blocks, so that one row can keep several threads busy.
constexpr std::int64_t longest_row = 8192;
/// A reduction down the columns of a matrix takes this many of them, and so many rows at a time.
constexpr std::int64_t column_block = 4096;
constexpr std::int64_t rows_at_a_time = 4;
/// A transposition reads a long piece of a few rows, and writes whole cache lines from tiles that it turns in
/// registers.
constexpr std::int64_t transposed_length = 512;
constexpr std::int64_t transposed_tile = 8;
constexpr std::int64_t cache_line = 64;
constexpr double largest_unrolled_window = 25;

class PlainLoops {
 public:
  PlainLoops(Frame frame, const Target& target, const Chooser& choose)
      : frame_(std::move(frame)),
        stage_(frame_.stage),
        compute_(*stage_.tensor()->as<Compute>()),
        target_(target),
        choose_(choose),
        terms_(estimate_points(frame_.reduced)) {
    const std::size_t count = count_row_axes();
    outer_.assign(frame_.spatial.begin(), frame_.spatial.end() - static_cast<std::ptrdiff_t>(count));
    row_ = fuse_all(stage_, std::span(frame_.spatial).last(count));
    length_ = estimate_points(std::span(compute_.axes).last(count));
    lanes_ = lanes_for(compute_.bodies, target, std::span(compute_.axes).last(count));
  }

  void run() {
    const std::optional<Axis> across = frame_.reduced.empty() ? transposed_axis(compute_) : std::nullopt;
    if (across && contains(outer_, frame_.loop(*across)))
      transpose(*across);
    else if (frame_.reduced.empty())
      map();
    else if (terms_ <= largest_unrolled_window)
      reduce_window();
    else
      reduce();
    stage_.reorder(chained({outer_, inner_})).vectorize(inner_.back());
    const double work = length_ * estimate_work(compute_.bodies);
    const bool is_small = estimate_points(outer_, HUGE_VAL) * work < 2 * smallest_task;
    const bool is_shared = !frame_.site.group && choose_.whether("threads", !is_small);
    if (is_shared) frame_.share(outer_, is_small ? 2 * smallest_task : work);
  }

 private:
  /// How many of the last axes are walked as one. A tile's rows join them only if they are short.
  std::size_t count_row_axes() const {
    const std::size_t count = count_contiguous(compute_.bodies, compute_.axes);
    const Site& site = frame_.site;
    if (!site.group) return count;
    const std::span untiled = std::span(compute_.axes).subspan(site.tiled.back() + 1);
    const bool takes_rows = estimate_points(untiled) == 1 ||
                            (site.group->strip == 0 && site.group->rows > 1 && estimate_points(untiled) < 32);
    return std::min(count, site.group->columns > 0 ? 1 : untiled.size() + (takes_rows ? 1 : 0));
  }

  void cut_row(std::int64_t length) {
    if (frame_.site.group || estimate((*row_)->range.extent(), HUGE_VAL) <= static_cast<double>(length)) return;
    const auto [block, rest] = stage_.split(*row_, length);
    outer_.push_back(block);
    row_ = rest;
    length_ = outer_.size() == 1 ? static_cast<double>(length) : std::min(length_, static_cast<double>(length));
  }

  /// Cuts an outer loop, and gives the inner part.
  Axis take_from_outer(const Axis& loop, std::int64_t factor) {
    const auto [block, line] = stage_.split(loop, factor);
    length_ *= std::min(static_cast<double>(factor), estimate(loop->range.extent(), HUGE_VAL));
    outer_[position_in(outer_, loop)] = block;
    return line;
  }

  /// Up to `wanted` vectors, but no more than the row has.
  std::int64_t step_of(int usual) const {
    const std::int64_t wanted = choose_.among("vectors in a step", usual, {1, 2, 4, 8});
    return lanes_ *
           static_cast<std::int64_t>(std::clamp(std::ceil(length_ / lanes_), 1.0, static_cast<double>(wanted)));
  }

  void transpose(const Axis& across) {
    // Axes that the source has next to one another are walked as one.
    const auto last = outer_.begin() + position_in(outer_, frame_.loop(across));
    std::size_t count = 1;
    if (!frame_.site.group)
      count = count_contiguous(compute_.bodies, std::span(compute_.axes).first(last - outer_.begin() + 1));
    const auto first = last + 1 - static_cast<std::ptrdiff_t>(count);
    const Axis along = fuse_all(stage_, {first, last + 1});
    *first = along;
    outer_.erase(first + 1, last + 1);

    const std::int64_t line =
        std::clamp<std::int64_t>(cache_line / size_of(compute_.bodies[0].dtype()), transposed_tile, 16);
    cut_row(choose_.among("lines in a transposed block", 4, {1, 2, 8, 16}) * line);
    const auto [tile, unrolled] = stage_.split(
        take_from_outer(along,
                        choose_.among("length of a transposed block", transposed_length, {32, 64, 128, 256, 1024})),
        std::clamp<std::int64_t>(target_.lanes(compute_.bodies[0].dtype()), transposed_tile, line));
    const auto [step, lane] = stage_.split(*row_, line);
    stage_.unroll(unrolled);
    inner_ = {step, tile, unrolled, lane};
  }

  /// A math function is a long chain of operations, so it takes several vectors to keep the units busy.
  void map() {
    cut_row(longest_row);
    const bool has_math = std::ranges::any_of(post_order(compute_.bodies), is_math_function);
    const double work = estimate_work(compute_.bodies);
    const bool is_worth_it = has_math && work < 100 && estimate_points(compute_.axes) * work >= 4096;
    const std::int64_t width = step_of(is_worth_it ? 4 : 1);
    const auto [step, lane] = stage_.split(*row_, width);
    inner_ = {step, lane};
    if (is_worth_it && frame_.site.group && frame_.site.group->strip == 0) prefetch_next_tile(step, width);
  }

  /// The members that come first wait for memory, and this one would leave it idle.
  void prefetch_next_tile(const Axis& step, std::int64_t width) {
    const Group& group = *frame_.site.group;
    const Expr read = largest_read(compute_.bodies).value_or(compute_.bodies[0]);
    const auto* source = read->as<node::Read>();
    if (!source || !source->tensor->as<Placeholder>() || source->tensor.shape() != stage_.tensor().shape() ||
        count_gathers({&read, 1}, compute_.axes.back()) > 0)
      return;
    const double ahead = estimate_points(std::span(compute_.axes).subspan(frame_.site.tiled.back() + 1), 1024) *
                         static_cast<double>(group.rows);
    if (ahead <= longest_row)
      stage_.prefetch(source->tensor, step, static_cast<std::int64_t>(std::ceil(ahead / static_cast<double>(width))));
  }

  /// Whether the window slides along the last outer loop, so that neighbouring rows share most of their loads.
  bool shares_window() const {
    if (outer_.empty() || frame_.site.group || estimate(outer_.back()->range.extent()) < 8) return false;
    const auto slides = [&](const Expr& index) {
      return contains(index->free_axes, compute_.axes[outer_.size() - 1]) &&
             std::ranges::any_of(index->free_axes, [](const Axis& axis) { return axis->reduces; });
    };
    return std::ranges::any_of(reads_in(compute_.bodies),
                               [&](const Expr& read) { return std::ranges::any_of(read->operands, slides); });
  }

  void reduce_window() {
    const int vectors = lanes_ > 8 || reduces_rows(compute_) ? 1 : 2;
    // With sizes that only the call gives, each row has its own tests, which are slow to compile.
    const int most_rows = estimate_points(compute_.axes) < smallest_task ? 1
                          : stage_.tensor().shape().size().as_constant() ? 4 / vectors
                                                                         : 2;
    const std::int64_t rows = shares_window() ? choose_.among("rows in a step", most_rows, {1, 2, 3, 4, 7}) : 1;
    const std::optional<Axis> line = rows > 1 ? std::optional(outer_.back()) : std::nullopt;
    cut_row(longest_row);
    const auto [step, lane] = stage_.split(*row_, step_of(vectors));
    inner_ = {step};
    for (const Axis& axis : frame_.reduced) {
      if (axis->range.extent().is_constant() && terms_ > 0) stage_.unroll(axis);
      inner_.push_back(axis);
    }
    if (line) stage_.unroll(inner_.emplace_back(take_from_outer(*line, rows)));
    inner_.push_back(lane);
  }

  /// An outer loop along which a vector of some read stays the same, so that several rows can share its load.
  std::optional<Axis> sharing_loop(double least) const {
    const std::vector<Expr> reads = reads_in((*main_reduction(compute_.bodies))->operands);
    for (auto position = std::ssize(outer_) - 1; position >= 0; --position) {
      const auto is_shared = [&](const Expr& read) {
        return contains(read->free_axes, compute_.axes.back()) && !contains(read->free_axes, compute_.axes[position]);
      };
      if (estimate(outer_[position]->range.extent()) >= least && std::ranges::any_of(reads, is_shared))
        return outer_[position];
    }
    return std::nullopt;
  }

  /// Reads a few rows at a time from end to end, for all of the loop `sharing` at once.
  void sweep(const std::optional<Axis>& sharing) {
    const std::int64_t sharers =
        sharing ? std::min<std::int64_t>(std::llround(estimate((*sharing)->range.extent())), 8) : 1;
    cut_row(column_block / (outer_.empty() ? 8 : sharers > 2 ? 4 : 1));
    const auto [step, lane] = stage_.split(*row_, step_of(sharers > 4 ? 1 : 2));
    const auto [rows, row] = stage_.split(inner_.back(), rows_at_a_time * (sharing ? 2 : 1));
    stage_.unroll(row);
    inner_.back() = rows;
    inner_.insert(inner_.end(), {step, row});
    if (sharing) stage_.unroll(inner_.emplace_back(take_from_outer(*sharing, sharers)));
    inner_.push_back(lane);
  }

  /// Each step of a reduction waits for the one before, so this too takes several vectors.
  void reduce() {
    inner_ = frame_.reduced;
    if (sweeps_matrix(compute_, target_)) return sweep(sharing_loop(2));
    const std::optional<Axis> sharing = sharing_loop(4);
    if (!sharing && length_ >= 128 && terms_ * length_ * 4 > static_cast<double>(target_.l2_bytes)) return sweep({});
    cut_row(longest_row);
    const bool is_light =
        compute_.bodies.size() == 1 && estimate_work((*main_reduction(compute_.bodies))->operands) <= 4;
    const auto [step, lane] = stage_.split(*row_, step_of(sharing ? 2 : reduces_rows(compute_) ? 1 : is_light ? 8 : 4));
    inner_.insert(inner_.begin(), step);
    if (sharing) stage_.unroll(inner_.emplace_back(take_from_outer(*sharing, 4)));
    inner_.push_back(lane);
  }

  Frame frame_;
  Stage stage_;
  const Compute& compute_;
  const Target& target_;
  const Chooser& choose_;
  double terms_;
  std::vector<Axis> outer_;
  std::optional<Axis> row_;
  std::vector<Axis> inner_;  ///< The loops of one task, with the lanes last.
  double length_ = 0;        ///< How many elements one task has.
  int lanes_ = 1;
};

}  // namespace

void schedule_plain_loops(Frame frame, const Target& target, const Chooser& choose) {
  if (frame.spatial.empty()) return;
  const std::optional<Axis> joined = joined_axis(*frame.stage.tensor()->as<Compute>());
  if (joined) frame.stage.partition(*joined);
  PlainLoops(std::move(frame), target, choose).run();
}

void plan_plain_loops(const TenExpr& stage, Recipe& recipe) {
  recipe.steps.emplace_back(
      [stage, &target = recipe.target](Schedule& schedule) { schedule_plain_loops(schedule[stage], target); });
}

}  // namespace tenloom
