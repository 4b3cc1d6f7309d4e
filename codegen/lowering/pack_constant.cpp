#include "codegen/lowering/pack_constant.hpp"

#include <algorithm>
#include <cstring>

#include "codegen/lowering/intent.hpp"
#include "runtime/parallel.hpp"
#include "schedules/patterns.hpp"

namespace tenloom::loops {
namespace {

constexpr std::int64_t elements_in_a_job = 1 << 18;

/// What each value of one axis adds to an offset.
using Table = std::vector<std::int64_t>;

/// Splits `offset` into a table for each axis, if no term mentions two. The first table has the constant.
std::optional<std::vector<Table>> tabulate(const Index& offset, std::span<const Axis> axes) {
  std::vector<Table> tables;
  for (const Axis& axis : axes) tables.emplace_back(axis->range.end.constant(), tables.empty() ? offset.constant() : 0);
  for (const auto& [atom, scale] : offset.terms()) {
    const std::vector<Var> variables = variables_of(atom);
    const auto axis = std::ranges::find(axes, variables[0], [](const Axis& candidate) { return candidate->var; });
    if (variables.size() > 1 || axis == axes.end()) return std::nullopt;
    Table& table = tables[axis - axes.begin()];
    for (std::int64_t value = 0; value < std::ssize(table); ++value) {
      table[value] += scale * (atom.depth() == 0 ? value : substitute(atom, variables[0], value).constant());
    }
  }
  return tables;
}

template <class T>
void copy(T* to, std::span<const Table> to_tables, const T* from, std::span<const Table> from_tables) {
  const Table& targets = to_tables[0];
  const Table& sources = from_tables[0];
  if (to_tables.size() == 1) {
    for (std::size_t i = 0; i < targets.size(); ++i) std::memcpy(to + targets[i], from + sources[i], sizeof(T));
    return;
  }
  const auto copy_slice = [&](std::int64_t i) {
    copy(to + targets[i], to_tables.subspan(1), from + sources[i], from_tables.subspan(1));
  };
  std::int64_t slice = 1;
  for (const Table& table : to_tables.subspan(1)) slice *= std::ssize(table);
  const std::int64_t together = std::max<std::int64_t>(elements_in_a_job / std::max<std::int64_t>(slice, 1), 1);
  const auto copy_slices = [&](std::int64_t job) {
    for (std::int64_t i = job * together; i < std::min((job + 1) * together, std::ssize(targets)); ++i) copy_slice(i);
  };
  if (std::ssize(targets) <= together) return copy_slices(0);
  for_each_in_parallel((std::ssize(targets) + together - 1) / together, copy_slices);
}

}  // namespace

std::optional<Home> pack_constant(Context& context, int id) {
  const StagePlan& stage = context.plan.stages[id];
  const auto& [tensor, axes, bodies, operands] = context.definitions[id];
  const auto* read = bodies[0]->as<node::Read>();
  const auto is_fixed = [](const Axis& axis) { return axis->range.end.is_constant(); };
  if (stage.is_output || !stage.attached.empty() || !stage.followers.empty() || bodies.size() != 1 || !read ||
      read->speculative || axes.empty() || !std::ranges::all_of(axes, is_fixed) ||
      !context.homes.contains(read->tensor.node().get())) {
    return std::nullopt;
  }
  const Home& source = context.home_of(read->tensor);
  const std::optional<Array>& data = source.views[read->tensor.component()].buffer->data;
  // A broadcast would make the constant larger, and is cheap to do at each call.
  if (!data || *tensor.shape().size().as_constant() > data->size()) return std::nullopt;
  std::vector<Index> indices;
  for (const Expr& index : bodies[0]->operands) {
    if (!index->index) return std::nullopt;
    indices.push_back(*index->index);
  }

  Home home = make_home(stage, domain_of(stage.definition), Storage::constant, context.builder.facts());
  std::vector<Index> own;
  for (const Axis& axis : axes) own.emplace_back(axis->var);
  const Facts facts = facts_inside(axes);
  const auto from = tabulate(facts.simplify(offset_of(source.at(0, indices))), axes);
  const auto to = tabulate(facts.simplify(offset_of(home.at(0, own))), axes);
  if (!from || !to || !product(home.views[0].buffer->extents).is_constant()) return std::nullopt;

  std::vector<std::int64_t> shape;
  for (const Index& extent : home.views[0].buffer->extents) shape.push_back(extent.constant());
  const bool has_gaps = product(home.views[0].buffer->extents) != tensor.shape().size().index();
  const Array packed = has_gaps ? Array(data->dtype(), shape) : Array::uninitialized(data->dtype(), shape);
  visit_dtype(data->dtype(),
              [&]<class T>(T) { copy(packed.mutable_values<T>().data(), *to, data->values<T>().data(), *from); });
  home.views = {{make_constant_buffer(stage.name, packed)}};
  const auto destination = [&](const std::vector<Index>& point) { return home.at(0, point); };
  if (auto intent = intent_of(context, id, domain_of(stage.definition), 0, destination))
    context.packed.push_back(std::move(intent));
  return home;
}

}  // namespace tenloom::loops
