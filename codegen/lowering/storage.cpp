#include "codegen/lowering/storage.hpp"

#include <algorithm>

#include "schedules/refusals.hpp"

namespace tenloom::loops {
namespace {

constexpr std::int64_t largest_on_stack = 4096;

/// The positions that the elements of `region` take under a stage's layout.
Box positions_of(const StagePlan& stage, const Box& region, Facts& facts) {
  if (stage.layout.empty()) return region;
  // New variables, since the facts reason from the newest to the oldest.
  Point point;
  std::vector<Sweep> sweeps;
  const Facts::Scope scope(facts);
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    sweeps.push_back({Var("position"), region[axis]});
    point.values[stage.definition.axes[axis]->var] = sweeps.back().var;
    facts.assume(sweeps.back().var, region[axis]);
  }
  Box box;
  for (const Index& entry : stage.layout) {
    const Index position = facts.simplify(point(entry));
    const std::optional<Index> least = lower_bound(position, sweeps, facts);
    const std::optional<Index> most = upper_bound(position, sweeps, facts);
    if (!least || !most) refuse("change the layout of stage " + stage.name, to_string(entry) + " has no bounds");
    box.push_back({facts.simplify(*least), facts.simplify(*most + 1)});
  }
  return box;
}

/// A size that is fixed for the call and that `extent` never exceeds; `whole` is one.
Index fixed_bound(const Index& extent, const Index& whole, const Facts& facts) {
  const Index simple = facts.simplify(extent);
  if (!simple.varies()) return facts.simplify(max(simple, 0));
  const std::optional<std::int64_t> most = facts.greatest(simple);
  if (!most) return facts.simplify(max(whole, 0));
  // A constant makes for better code, as long as it wastes little when the sizes turn out small.
  const Index bound = std::max<std::int64_t>(*most, 0);
  return *most <= 4096 && !whole.is_constant() ? bound : facts.simplify(min(bound, max(whole, 0)));
}

}  // namespace

Access View::at(std::vector<Index> indices) const {
  for (std::size_t axis = 0; axis < std::min(corner.size(), indices.size()); ++axis) indices[axis] += corner[axis];
  indices.insert(indices.begin(), leading.begin(), leading.end());
  return {buffer, std::move(indices)};
}

View View::row(const Index& index) const {
  return {buffer, at({index}).indices, {corner.begin() + (corner.empty() ? 0 : 1), corner.end()}};
}

Access Home::at(int component, std::vector<Index> indices) const {
  if (!layout.empty()) {
    Point point;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) point.values[axes[axis]->var] = indices[axis];
    indices.clear();
    for (const Index& entry : layout) indices.push_back(point(entry));
  }
  for (std::size_t axis = 0; axis < origin.size(); ++axis) indices[axis] -= origin[axis];
  return views[component].at(std::move(indices));
}

/// A line that takes both kinds of store is written out and read back at each, which is twenty times slower than
/// either.
std::optional<std::vector<Index>> when_to_stream(const StagePlan& stage) {
  if (!stage.streams || stage.loops.empty()) return std::nullopt;
  const Index row = stage.row()->range.extent();
  const TenExpr& tensor = stage.definition.tensor;
  const int bytes = size_of(tensor.dtype());
  const Index size = tensor.shape().size().index();
  const Index left_over = row == size ? 0 : row % ((row.is_constant() ? 16 : 32) / bytes);
  return {{size - ceil_div(*stage.streams, bytes), -left_over}};
}

Home make_home(const StagePlan& stage, const Box& region, Storage storage, Facts& facts, int row_bytes) {
  Home home{.axes = stage.definition.axes, .layout = stage.layout};
  const Box part = positions_of(stage, region, facts);
  const Box whole = positions_of(stage, domain_of(stage.definition), facts);
  std::vector<Index> extents;
  for (std::size_t axis = 0; axis < part.size(); ++axis) {
    extents.push_back(fixed_bound(part[axis].extent(), whole[axis].extent(), facts));
    const bool holds_all = extents.back() == whole[axis].extent();
    home.origin.push_back(holds_all ? whole[axis].begin : part[axis].begin);
  }
  const std::int64_t step = std::max(1, row_bytes / size_of(stage.definition.tensor.dtype()));
  if (extents.size() > 1 && extents.back().as_constant().value_or(INT64_MAX) > 2 * step)
    extents.back() = ceil_div(extents.back(), step) * step;
  for (const DType type : stage.definition.tensor->types) {
    home.views.push_back({storage == Storage::stack ? make_temporary(stage.name, type, extents)
                                                    : make_buffer({.name = stage.name,
                                                                   .element = type,
                                                                   .storage = storage,
                                                                   .extents = extents,
                                                                   .streams = when_to_stream(stage)})});
  }
  return home;
}

Buffer make_temporary(std::string name, DType element, std::vector<Index> extents, bool padded) {
  const std::optional<std::int64_t> count = product(extents).as_constant();
  const bool is_small = count && *count > 0 && *count <= largest_on_stack / size_of(element);
  return make_buffer({.name = std::move(name),
                      .element = element,
                      .storage = is_small ? Storage::stack : Storage::scratch,
                      .extents = std::move(extents),
                      .padded = padded});
}

Buffer make_constant_buffer(std::string name, Array data) {
  return make_buffer({.name = std::move(name),
                      .element = data.dtype(),
                      .storage = Storage::constant,
                      .extents = {data.shape().begin(), data.shape().end()},
                      .data = data});
}

}  // namespace tenloom::loops
