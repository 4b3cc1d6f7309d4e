#include "codegen/lowering/produce.hpp"

#include <algorithm>

#include "codegen/lowering/pack_constant.hpp"
#include "codegen/lowering/stage.hpp"
#include "schedules/automatic/plain_loops.hpp"
#include "schedules/patterns.hpp"

namespace tenloom::loops {
namespace {

constexpr std::int64_t largest_in_registers = 256;

using Allocator = std::function<void(const Buffer&)>;

/// Where a tensor in row-major order is to be written. One with an heir goes where that will be.
View place(Context& context, const TenExpr& tensor, const Allocator& allocate) {
  std::vector<TenExpr> line = {tensor};
  while (!context.places.contains(line.back()) && context.heirs.contains(line.back()))
    line.push_back(context.heirs.at(line.back()).tensor);
  const TenExpr& last = line.back();
  if (!context.places.contains(last)) {
    std::vector<View>& wanted = context.destinations[last];
    if (wanted.empty()) {
      const std::string& name = context.plan.name_of(last);
      const std::vector<Index> extents = extents_of(last.shape());
      const Buffer buffer = last->region() != 0 ? make_local(name, last.dtype(), extents)
                                                : make_buffer({name, last.dtype(), Storage::scratch, extents});
      allocate(buffer);
      wanted.push_back({buffer});
    }
    context.places.emplace(last, wanted.back());
    wanted.pop_back();
  }
  View view = context.places.at(last);
  for (auto member = line.rbegin() + 1; member != line.rend(); ++member) {
    const std::vector<Index>& corner = context.heirs.at(*member).corner;
    view.corner.resize(std::max(view.corner.size(), corner.size()));
    for (std::size_t axis = 0; axis < corner.size(); ++axis) view.corner[axis] += corner[axis];
    context.places.emplace(*member, view);
  }
  return view;
}

void make_home(Context& context, int id, const Allocator& allocate) {
  const StagePlan& stage = context.plan.stages[id];
  const TenExpr& tensor = stage.definition.tensor;
  Home& home = context.homes[tensor.node().get()];
  const auto has_heir = [&](const TenExpr& component) { return context.heirs.contains(component); };
  const bool is_shared = stage.partitioned || std::ranges::any_of(components_of(tensor), has_heir);
  if (tensor->as<Compute>() && (!is_shared || !stage.layout.empty()) && !stage.is_output && !stage.is_taken_whole &&
      (tensor->region() == 0 || !stage.layout.empty())) {
    home = make_home(stage, domain_of(stage.definition), Storage::scratch, context.builder.facts());
    for (const View& view : home.views) allocate(view.buffer);
    return;
  }
  home = {};
  for (const TenExpr& component : components_of(tensor)) {
    const bool is_needed = !tensor->as<Control>() || context.uses.contains(component);
    home.views.push_back(is_needed ? place(context, component, allocate) : View());
    if (!tensor->as<Compute>() || stage.tensorized || stage.partitioned) continue;
    for (View& view : std::exchange(context.destinations[component], {}))
      home.mirrors.emplace_back(component.component(), std::move(view));
  }
}

void lower_pieces(Context& context, int id) {
  const Definition whole = context.definitions[id];
  const int position = *context.plan.stages[id].partitioned;
  context.whole_values.emplace(id, whole.bodies[0]);
  for (const auto& [range, value] : pieces_along(whole.bodies[0], whole.axes[position])) {
    const auto* read = value->as<node::Read>();
    const auto heir =
        read && context.places.contains(read->tensor) ? context.heirs.find(read->tensor) : context.heirs.end();
    if (heir != context.heirs.end() && heir->second.tensor.same_as(whole.tensor) &&
        heir->second.corner[position] == range.begin)
      continue;
    Box box = domain_of(whole);
    box[position] = range;
    // A scheduled reduction stays, for the sake of its loops.
    if (!whole.bodies[0]->has_reduction) context.definitions[id].bodies = {value};
    lower_stage(context, id, box);
  }
  context.definitions[id] = whole;
}

}  // namespace

Buffer make_local(const std::string& name, DType type, std::vector<Index> extents) {
  if (product(extents).as_constant().value_or(INT64_MAX) <= largest_in_registers / size_of(type))
    return make_temporary(name, type, std::move(extents));
  return make_buffer({name, type, Storage::scratch, std::move(extents)});
}

void produce(Context& context, int id, const Allocator& allocate) {
  const StagePlan& stage = context.plan.stages[id];
  const TenExpr& tensor = stage.definition.tensor;
  if (std::optional<Home> packed = tensor->as<Compute>() ? pack_constant(context, id) : std::nullopt) {
    context.homes[tensor.node().get()] = std::move(*packed);
    return;
  }
  make_home(context, id, allocate);
  for (const int follower : stage.followers) make_home(context, follower, allocate);
  if (tensor->as<Control>())
    lower_control(context, id);
  else if (tensor->as<Scatter>())
    lower_scatter(context, id);
  else if (stage.partitioned)
    lower_pieces(context, id);
  else
    lower_stage(context, id, domain_of(stage.definition));
}

void produce_region(Context& context, const Region& region, std::span<const std::optional<View>> views) {
  // A tensor from outside may have destinations of its own, which are none of this region's business.
  const auto is_own = [&](const TenExpr& result) { return result->region() == region.id; };
  for (std::size_t i = 0; i < views.size(); ++i) {
    const TenExpr& result = region.results[i];
    if (views[i] && is_own(result))
      context.destinations[result].push_back(*views[i]);
    else if (views[i])
      copy(context, context.view_of(result), *views[i], result);
  }
  for (const int id : context.agenda[region.id])
    produce(context, id, [&](const Buffer& buffer) { context.builder.allocate(buffer); });
  for (const TenExpr& result : region.results) {
    if (!is_own(result)) continue;
    for (const View& view : std::exchange(context.destinations[result], {}))
      copy(context, context.view_of(result), view, result);
  }
}

void copy(Context& context, const View& from, const View& to, const TenExpr& like) {
  if (from == to) return;
  // A strided source tells the scheduler to keep the rows apart, which suits a strided destination too.
  const bool has_gaps = !from.buffer->strides.empty() || !to.buffer->strides.empty();
  const TenExpr source = placeholder("source", like.dtype(), like.shape(), {.strided = has_gaps});
  const TenExpr result = compute("copy", like.shape(), {}, source);
  Schedule schedule(Function("copy", {source}, {result}));
  schedule_plain_loops(schedule[result], context.target);
  Context inner{schedule.plan(), context.target,        {schedule.plan().stages[0].definition}, {0},
                context.builder, context.states_intents};
  inner.homes[source.node().get()].views = {from};
  inner.homes[result.node().get()].views = {to};
  lower_stage(inner, 0, domain_of(inner.definitions[0]));
}

}  // namespace tenloom::loops
