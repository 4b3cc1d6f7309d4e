#include <fmt/format.h>

#include <algorithm>

#include "codegen/lowering/routines.hpp"

namespace tenloom::loops {
namespace {

constexpr std::int64_t most_blocks = 1 << 16;

bool is_single(const NestLoop* loop) { return !loop || loop->most == 1; }
Index extent_of(const NestLoop* loop) { return loop ? loop->range.extent() : 1; }

/// The step of a flat access along a loop, if it is the same throughout `loops`.
std::optional<Index> stride_along(const Access& access, const NestLoop* loop, std::span<const NestLoop> loops) {
  std::optional<Index> stride = loop ? stride_of(access.indices[0], loop->var) : 0;
  const auto changes_it = [&](const NestLoop& other) { return mentions(*stride, other.var); };
  return stride && std::ranges::none_of(loops, changes_it) ? stride : std::nullopt;
}

/// Whether the read is in bounds throughout `loops`, given that the guards hold.
bool is_safe(const Expr& read, const Nest& nest, std::span<const NestLoop> loops, Facts& facts) {
  const Facts::Scope scope(facts);
  for (const NestLoop& loop : loops) facts.assume(loop.var, loop.range);
  const auto& [tensor, speculative] = *read->as<node::Read>();
  for (int axis = 0; speculative && axis < tensor.rank(); ++axis) {
    const Index index = facts.simplify(nest.point(*read->operands[axis]->index));
    if (!facts.proves(index) || !facts.proves(tensor.shape()[axis].index() - 1 - index)) return false;
  }
  return true;
}

}  // namespace

TileCall::TileCall(Context& context, int id, const Nest& nest, int depth)
    : context_(&context), stage_(&context.plan.stages[id]), loops_(std::span(nest.loops).subspan(depth)) {}

void TileCall::refuse_because(const std::string& reason, const std::string& help) const {
  refuse("tensorize " + describe(*stage_, *stage_->tensorized), reason, help);
}

TileCall TileCall::match(Context& context, int id, const Nest& nest, int depth, std::span<const Expr> factors,
                         const Access& result) {
  TileCall call(context, id, nest, depth);
  require_rectangle(*call.stage_, nest, depth);
  Facts& facts = context.builder.facts();
  for (const Expr& factor : factors.size() == 1 ? factors[0]->operands : factors) {
    const auto* read = factor->as<node::Read>();
    if (!read || std::ranges::any_of(factor->operands, [](const Expr& index) { return !index->index; }) ||
        !is_safe(factor, nest, nest.loops, facts)) {
      call.refuse_because("a factor is not a plain read that is always in bounds",
                          "give that factor a stage of its own, and do not inline it");
    }
    std::vector<Index> indices;
    for (const Expr& index : factor->operands) indices.push_back(nest.point(*index->index));
    call.factors_.push_back(
        flatten_inside(context.home_of(read->tensor).at(read->tensor.component(), indices), call.loops_, facts));
  }

  std::vector<const NestLoop*> spatial;
  for (const NestLoop& loop : call.loops_) {
    if (!loop.reduces()) spatial.push_back(&loop);
  }
  if (spatial.size() > 2)
    call.refuse_because("more than two spatial loops are inside it",
                        "the tile has rows and columns: fuse loops, or move them out");
  spatial.resize(2);
  std::optional<TileCall> best;
  for (const int first : {0, 1}) {
    for (const bool swapped : {false, true}) {
      TileCall candidate = call;
      if (!candidate.assign_roles(swapped, spatial[first], spatial[1 - first])) continue;
      const auto merit = [&](const TileCall& way) {
        return std::pair(!is_single(way.columns_), way.can_write(result));
      };
      if (!best || merit(candidate) > merit(*best)) best = candidate;
    }
  }
  if (!best) {
    call.refuse_because(
        "no spatial loop runs along consecutive elements of one factor while the other factor stands still",
        "pack a factor with cache_read and transform_layout");
  }
  best->merge_reduction_loops();
  return *best;
}

bool TileCall::assign_roles(bool swapped, const NestLoop* rows, const NestLoop* columns) {
  if (swapped) std::swap(factors_[0], factors_[1]);
  rows_ = rows;
  columns_ = columns;
  const auto stride = [&](int factor, const NestLoop* loop) { return stride_along(factors_[factor], loop, loops_); };
  return (is_single(columns) || (stride(0, columns) == 0 && stride(1, columns) == 1)) &&
         (is_single(rows) || (stride(0, rows) && stride(1, rows) == 0));
}

bool TileCall::can_write(const Access& result) const {
  const Access flat = flatten_inside(result, loops_, context_->builder.facts());
  return stride_along(flat, rows_, loops_) && (is_single(columns_) || stride_along(flat, columns_, loops_) == 1);
}

void TileCall::merge_reduction_loops() {
  std::vector<Run> runs;  // Innermost first.
  Index singles = 1;      // 0 if a loop of at most one iteration is empty.
  for (auto loop = loops_.rbegin(); loop != loops_.rend(); ++loop) {
    if (!loop->reduces()) continue;
    const std::optional<Index> a = stride_along(factors_[0], &*loop, loops_);
    const std::optional<Index> b = stride_along(factors_[1], &*loop, loops_);
    if (!a || !b)
      refuse_because(fmt::format("{} does not step evenly through the factors", loop->axis.name()),
                     "move it outside, or pack the factors");
    const Index extent = context_->builder.facts().simplify(max(loop->range.extent(), 0));
    if (is_single(&*loop))
      singles = singles * extent;
    else if (!runs.empty() && *a == runs.back().a_stride * runs.back().extent &&
             *b == runs.back().b_stride * runs.back().extent)
      runs.back().extent = runs.back().extent * extent;
    else
      runs.push_back({extent, *a, *b});
  }
  depth_ = runs.empty() ? Run{1, 0, 0} : runs[0];
  depth_.extent = depth_.extent * singles;
  if (runs.size() <= 1) return;

  // The other runs become a table of offsets.
  std::vector<std::int64_t> offsets = {0, 0};
  for (const Run& run : std::span(runs).subspan(1)) {
    const std::int64_t count = std::ssize(offsets) / 2;
    if (!run.extent.is_constant() || !run.a_stride.is_constant() || !run.b_stride.is_constant() ||
        run.extent.constant() > most_blocks / count) {
      refuse_because("its reduction loops neither merge into one nor are short and of constant size",
                     "leave only the innermost inside it");
    }
    for (std::int64_t step = 1; step < run.extent.constant(); ++step) {
      for (std::int64_t block = 0; block < count; ++block) {
        offsets.insert(offsets.end(), {offsets[2 * block] + step * run.a_stride.constant(),
                                       offsets[2 * block + 1] + step * run.b_stride.constant()});
      }
    }
    if (run.extent == 0) depth_.extent = 0;
  }
  blocks_ = Access{make_constant_buffer(stage_->name + "_blocks", Array::of({std::ssize(offsets)}, offsets)), {0}};
}

void TileCall::emit(const Access& result, const Index& accumulate, bool has_terms) const {
  const Access c = flatten_inside(result, loops_, context_->builder.facts());
  const auto row_stride = [&](const Access& access) { return stride_along(access, rows_, loops_).value_or(0); };
  const RoutineCall::Argument blocks = blocks_ ? RoutineCall::Argument(*blocks_) : std::monostate();
  context_->builder.call(
      {Routine::tile,
       c.buffer->element,
       {at_start(c, loops_), row_stride(c), at_start(factors_[0], loops_), row_stride(factors_[0]), depth_.a_stride,
        at_start(factors_[1], loops_), depth_.b_stride, extent_of(rows_), extent_of(columns_),
        has_terms ? depth_.extent : 0, blocks, blocks_ ? blocks_->buffer->extents[0] / 2 : 1, accumulate}});
}

void TileCall::for_each_element(const Builder::Emit& body) const {
  const auto open = [&](const NestLoop* loop, bool in_vectors, const Builder::Emit& inside) {
    if (!loop) return inside();
    in_vectors &= loop->most > 0 && loop->most <= widest_vector;
    const Range range{0, in_vectors ? min(loop->range.end, loop->most) : loop->range.end};
    context_->builder.loop({loop->var, range, in_vectors ? LoopKind::vector : LoopKind::serial}, inside);
  };
  open(rows_, false, [&] { open(columns_, true, body); });
}

}  // namespace tenloom::loops
