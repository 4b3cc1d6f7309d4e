#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codegen/lowering/routines.hpp"
#include "schedules/refusals.hpp"

namespace tenloom::loops {
namespace {

constexpr std::int64_t most_blocks = 1 << 16;

bool is_single(const NestLoop* loop) { return !loop || loop->most == 1; }
Index extent_of(const NestLoop* loop) { return loop ? loop->range.extent() : 1; }

}  // namespace

/// Reduction loops that step evenly through both factors, seen as one.
struct EvenLoops {
  Index extent;
  Index a_stride;
  Index b_stride;
  std::int64_t most = 0;  ///< A constant bound on the extent, or 0 if there is none.
};

namespace {

/// The pairs of offsets at each point of `runs`, which are innermost first, if they are few and constant. The
/// last may be cut short, which leaves the start of the table.
std::optional<std::vector<std::int64_t>> tabulate(std::span<const EvenLoops> runs) {
  std::vector<std::int64_t> offsets = {0, 0};
  for (const EvenLoops& run : runs) {
    const auto& [extent, a_stride, b_stride, most] = run;
    const std::int64_t count = std::ssize(offsets) / 2;
    const std::int64_t steps = extent.as_constant().value_or(&run == &runs.back() ? most : 0);
    if (steps == 0 || !a_stride.is_constant() || !b_stride.is_constant() || steps > most_blocks / count) {
      return std::nullopt;
    }
    for (std::int64_t step = 1; step < steps; ++step) {
      for (std::int64_t block = 0; block < count; ++block) {
        offsets.insert(offsets.end(), {offsets[2 * block] + step * a_stride.constant(),
                                       offsets[2 * block + 1] + step * b_stride.constant()});
      }
    }
  }
  return offsets;
}

}  // namespace

/// The innermost run of reduction loops, and a table of offsets for the rest.
struct TileCall::Depth {
  EvenLoops run{1, 0, 0};
  RoutineCall::Argument blocks = std::monostate();
  Index block_count = 1;
};

TileCall::TileCall(Context& context, int id, const Nest& nest, int depth)
    : context_(context), stage_(context.plan.stages[id]), nest_(nest), loops_(std::span(nest.loops).subspan(depth)) {
  require_rectangle(stage_, nest, depth);
  for (const NestLoop& loop : loops_) {
    if (loop.reduces()) continue;
    if (rows_)
      refuse_tensorize(stage_, "more than two spatial loops are inside it",
                       "the tile has rows and columns: fuse loops, or move them out");
    rows_ = std::exchange(columns_, &loop);
  }
}

/// The step of a flat access along a loop, if it is the same throughout the tile.
std::optional<Index> TileCall::stride(const Access& access, const NestLoop* loop) const {
  std::optional<Index> step = is_single(loop) ? 0 : stride_of(access.indices[0], loop->var);
  const auto changes_it = [&](const NestLoop& other) { return mentions(*step, other.var); };
  return step && std::ranges::none_of(loops_, changes_it) ? step : std::nullopt;
}

bool TileCall::can_write(const Access& result) const {
  const Access flat = flatten_inside(result, loops_, context_.builder.facts());
  return stride(flat, rows_) && (is_single(columns_) || stride(flat, columns_) == 1);
}

Access TileCall::locate(const Expr& factor) const {
  Facts& facts = context_.builder.facts();
  const auto* read = factor->as<node::Read>();
  std::vector<Index> indices;
  bool is_plain =
      read && std::ranges::all_of(factor->operands, [](const Expr& index) { return index->index.has_value(); });
  if (is_plain) {
    const Facts::Scope scope(facts);
    for (const NestLoop& loop : loops_) facts.assume(loop.var, loop.range);
    for (const DimExpr& extent : read->tensor.shape()) {
      // The parts of a fused loop must be joined before a layout divides them.
      const Index& index = indices.emplace_back(facts.simplify(nest_.point(*factor->operands[indices.size()]->index)));
      const auto proves = [&](const Index& condition) { return facts.proves(facts.simplify(condition)); };
      is_plain &= !read->speculative || (proves(index) && proves(extent.index() - 1 - index));
    }
  }
  if (!is_plain) {
    refuse_tensorize(stage_, "a factor is not a plain read that is always in bounds",
                     "give that factor a stage of its own, and do not inline it");
  }
  return flatten_inside(context_.home_of(read->tensor).at(read->tensor.component(), indices), loops_, facts);
}

TileCall::Depth TileCall::merge_reduction_loops(const Access& a, const Access& b) const {
  std::vector<EvenLoops> runs;  // Innermost first.
  Index singles = 1;            // 0 if a loop of at most one iteration is empty.
  for (auto loop = loops_.rbegin(); loop != loops_.rend(); ++loop) {
    if (!loop->reduces()) continue;
    const std::optional<Index> a_stride = stride(a, &*loop);
    const std::optional<Index> b_stride = stride(b, &*loop);
    if (!a_stride || !b_stride) {
      refuse_tensorize(stage_, fmt::format("{} does not step evenly through the factors", loop->axis.name()),
                       "move it outside, or pack the factors");
    }
    const Index extent = context_.builder.facts().simplify(max(loop->range.extent(), 0));
    const auto continues = [&](const EvenLoops& run) {
      return *a_stride == run.a_stride * run.extent && *b_stride == run.b_stride * run.extent;
    };
    if (is_single(&*loop) || extent == 0)
      singles = singles * extent;
    else if (!runs.empty() && continues(runs.back()))
      runs.back() = {runs.back().extent * extent, runs.back().a_stride, runs.back().b_stride,
                     std::min(runs.back().most, most_blocks + 1) * std::min(loop->most, most_blocks + 1)};
    else
      runs.push_back({extent, *a_stride, *b_stride, loop->most});
  }
  Depth depth;
  if (!runs.empty()) depth.run = runs[0];
  depth.run.extent = depth.run.extent * singles;
  if (runs.size() <= 1) return depth;

  const std::optional<std::vector<std::int64_t>> offsets = tabulate(std::span(runs).subspan(1));
  if (!offsets) {
    refuse_tensorize(stage_, "its reduction loops neither merge into one nor are short and of constant size",
                     "leave only the innermost inside it");
  }
  depth.blocks =
      Access{make_constant_buffer(stage_.name + "_blocks", Array::of({std::ssize(*offsets)}, *offsets)), {0}};
  for (const EvenLoops& run : std::span(runs).subspan(1)) depth.block_count = depth.block_count * run.extent;
  return depth;
}

void TileCall::emit(std::span<const Expr> factors, const Access& result, const Index& accumulate,
                    const Conjunction& conditions) const {
  Builder& builder = context_.builder;
  const Access c = flatten_inside(result, loops_, builder.facts());
  const auto call = [&](const Access& a, const Access& b, const Depth& depth) {
    builder.call({Routine::tile,
                  c.buffer->element,
                  {at_start(c, loops_), *stride(c, rows_), at_start(a, loops_), stride(a, rows_).value_or(0),
                   depth.run.a_stride, at_start(b, loops_), depth.run.b_stride, extent_of(rows_), extent_of(columns_),
                   depth.run.extent, depth.blocks, depth.block_count, accumulate}});
  };
  const auto sum = [&] {
    Access a = locate(factors[0]);
    Access b = locate(factors[1]);
    const auto roles_fit = [&] {
      return stride(a, columns_) == 0 && (is_single(columns_) || stride(b, columns_) == 1) && stride(a, rows_) &&
             stride(b, rows_) == 0;
    };
    if (!roles_fit()) std::swap(a, b);
    if (!roles_fit()) {
      refuse_tensorize(
          stage_,
          "one factor must be contiguous along the last spatial loop and stand still along any other, and the second "
          "must stand still along the last",
          "reorder the spatial loops, or pack a factor with cache_read and transform_layout");
    }
    call(a, b, merge_reduction_loops(a, b));
  };
  builder.branch(conditions, sum, [&] { call(c, c, {.run = {0, 0, 0}}); });
}

void TileCall::for_each_element(const Builder::Emit& body) const {
  const auto open = [&](const NestLoop* loop, bool in_vectors, const Builder::Emit& inside) {
    if (!loop) return inside();
    in_vectors &= loop->most > 0 && loop->most <= widest_vector;
    const Range range{0, in_vectors ? min(loop->range.end, loop->most) : loop->range.end};
    context_.builder.loop({loop->var, range, in_vectors ? LoopKind::vector : LoopKind::serial}, inside);
  };
  open(rows_, false, [&] { open(columns_, true, body); });
}

}  // namespace tenloom::loops
