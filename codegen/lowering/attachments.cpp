#include "codegen/lowering/attachments.hpp"

#include <algorithm>
#include <bit>

#include "codegen/lowering/regions.hpp"
#include "codegen/lowering/stage.hpp"

namespace tenloom::loops {
namespace {

constexpr std::int64_t tallest_window = 1 << 16;

}  // namespace

/// A row that starts on a vector's boundary is stored faster, unless a layout or a fused loop counts on there being no
/// gaps.
int Attachments::row_bytes(int id) const {
  const auto fuses_rows = [](const StagePlan& stage) {
    return std::ranges::any_of(stage.relations, [&](const auto& relation) {
      const auto* fuse = std::get_if<Fuse>(&relation);
      return fuse && (fuse->inner->reduces || fuse->inner.same_as(stage.definition.axes.back()));
    });
  };
  const StagePlan& stage = context_.plan.stages[id];
  const StagePlan& owner = context_.plan.stages[owner_];
  const bool may_pad =
      stage.layout.empty() && !stage.tensorized && !fuses_rows(owner) &&
      std::ranges::none_of(owner.attached, [&](int other) { return fuses_rows(context_.plan.stages[other]); }) &&
      !owner.tensorized;
  return may_pad ? context_.target.vector_bytes : 1;
}

void Attachments::before_loop(int depth) {
  std::vector<int> stored = attached_at(context_, owner_, nest_, depth + 1);
  std::erase_if(stored, [&](int id) { return !context_.plan.stages[id].store; });
  const NestLoop& loop = nest_.loops[depth];
  // An iteration builds on the one before, so that must have run, and on this thread.
  const auto skips_iterations = [&](const Guard& guard) { return guard.depth == depth + 1 && !guard.reduces; };
  if (stored.empty() || loop.kind == LoopKind::parallel || std::ranges::any_of(nest_.guards, skips_iterations)) return;

  std::map<int, Rolling> planned;
  {
    Facts& facts = context_.builder.facts();
    const Facts::Scope scope(facts);
    facts.assume(loop.var, loop.range);
    const std::map<int, Box>& windows = regions_[depth + 1] = infer_regions(context_, owner_, nest_, depth + 1);
    for (const int id : stored) {
      if (std::optional<Rolling> rolling = plan_rolling(id, windows.at(id), loop))
        planned.emplace(id, std::move(*rolling));
    }
  }
  for (const auto& [id, rolling] : planned) {
    for (const View& view : rolling.home.views) context_.builder.allocate(view.buffer);
  }
  rolling_.merge(planned);
}

/// Nothing, unless the window moves forwards along just one axis. The stage is then computed afresh in each iteration.
std::optional<Attachments::Rolling> Attachments::plan_rolling(int id, const Box& window, const NestLoop& loop) const {
  Facts& facts = context_.builder.facts();
  StagePlan stage = context_.plan.stages[id];
  const auto moves = [&](const Range& range) {
    return mentions(range.begin, loop.var) || mentions(range.end, loop.var);
  };
  if (std::ranges::count_if(window, moves) != 1 || !stage.layout.empty()) return std::nullopt;
  const auto axis = static_cast<std::size_t>(std::ranges::find_if(window, moves) - window.begin());
  const auto& [begin, end] = window[axis];
  const auto before = [&](const Index& index) { return substitute(index, loop.var, loop.var - Index(1)); };
  const std::optional<std::int64_t> height = facts.greatest(window[axis].extent());
  {
    const Facts::Scope scope(facts);
    facts.assume(loop.var - loop.range.begin - 1);
    if (!height || *height < 1 || *height > tallest_window || !facts.proves(begin - before(begin))) return std::nullopt;
  }

  // In the first iteration the second operand of `min` is `begin`, and after that it is at least `end`.
  Box fresh = window;
  fresh[axis].begin = max(begin, min(before(end), begin + (loop.var - loop.range.begin) * *height));
  // Folding the last axis would break its vectors.
  Box kept = window;
  kept[axis] = stage.definition.axes[axis]->range;
  for (const Axis& own : stage.definition.axes) stage.layout.emplace_back(own->var);
  if (axis + 1 < window.size())
    stage.layout[axis] = stage.layout[axis] % static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(*height));
  return Rolling{make_home(stage, kept, Storage::stack, facts, row_bytes(id)), std::move(fresh)};
}

void Attachments::inside(int depth, const Builder::Emit& rest) {
  for (const Prefetch& request : context_.plan.stages[owner_].prefetches) {
    if (depth_of(request.axis) == depth) prefetch(request, depth);
  }
  produce_followers(depth);
  const std::vector<int> here = attached_at(context_, owner_, nest_, depth);
  if (here.empty()) return rest();
  const std::map<int, Box> regions =
      regions_.contains(depth) ? regions_.at(depth) : infer_regions(context_, owner_, nest_, depth);
  const std::unordered_map<int, Box> outer_limits = context_.limits;
  for (const auto& [id, region] : regions) context_.limits[id] = region;
  for (const int id : here) {
    if (!context_.plan.stages[id].leader) produce(id, regions.at(id));
  }
  rest();
  context_.limits = outer_limits;
}

void Attachments::produce(int id, const Box& region) {
  const auto home_of = [&](int member) -> Home& {
    return context_.homes[context_.definitions[member].tensor.node().get()];
  };
  if (const auto rolling = rolling_.find(id); rolling != rolling_.end()) {
    home_of(id) = rolling->second.home;
    return lower_stage(context_, id, rolling->second.fresh);
  }
  std::vector<int> group = context_.plan.stages[id].followers;
  group.push_back(id);
  for (const int member : group) {
    home_of(member) =
        make_home(context_.plan.stages[member], region, Storage::stack, context_.builder.facts(), row_bytes(member));
    for (const View& view : home_of(member).views) context_.builder.allocate(view.buffer);
  }
  lower_stage(context_, id, region);
}

void Attachments::produce_followers(int depth) {
  const Facts& facts = context_.builder.facts();
  for (const int id : context_.plan.stages[owner_].followers) {
    if (depth_of(context_.plan.stages[id].leader->axis) != depth) continue;
    const std::vector<Sweep> inner = nest_.sweeps(depth);
    Box box = region_;
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      const Index value = nest_.point(context_.definitions[owner_].axes[axis]->var);
      if (const std::optional<Index> least = lower_bound(value, inner, facts))
        box[axis].begin = facts.simplify(max(box[axis].begin, *least));
      if (const std::optional<Index> most = upper_bound(value, inner, facts))
        box[axis].end = facts.simplify(min(box[axis].end, *most + 1));
    }
    lower_stage(context_, id, box);
  }
}

void Attachments::prefetch(const Prefetch& request, int depth) {
  const std::optional<Box> now = infer_footprint(context_, owner_, nest_, depth, request.source);
  if (!now) return;
  Builder& builder = context_.builder;
  const Var& var =
      std::ranges::find_if(nest_.loops, [&](const NestLoop& loop) { return loop.axis.same_as(request.axis); })->var;
  const auto ahead = [&](const Index& index) { return substitute(index, var, var + Index(request.distance)); };
  std::vector<Index> indices;
  const std::function<void()> open = [&] {
    const std::size_t axis = indices.size();
    if (axis == now->size())
      return builder.fetch(context_.home_of(request.source).at(request.source.component(), indices));
    // It does not matter if this passes the tensor's end, but a wild extent would waste time.
    const Index extent = min((*now)[axis].extent(), request.source.shape()[static_cast<int>(axis)].index());
    const std::int64_t step = axis + 1 == now->size() ? cache_line_bytes / size_of(request.source.dtype()) : 1;
    const Var line("line");
    indices.push_back(ahead((*now)[axis].begin) + line * Index(step));
    builder.loop({line, {0, ceil_div(extent, step)}}, open);
    indices.pop_back();
  };
  open();
}

}  // namespace tenloom::loops
