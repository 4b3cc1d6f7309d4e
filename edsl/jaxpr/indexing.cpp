// The primitives whose indices come from data. Each works on windows, which it clamps or skips as a whole.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tenloom/edsl/operators.hpp>
#include <tenloom/edsl/scatter.hpp>

#include "edsl/jaxpr/call.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom::jaxpr {
namespace {

Expr as_index(const Expr& value) {
  if (!is_integer(value.dtype())) throw Error(fmt::format("its indices are {}, not integers", name_of(value.dtype())));
  return value.dtype() == u64 ? saturate(i64, value) : cast(i64, value);
}

/// Where a window of `extents` starts in `whole`, once it has been moved inside, and whether it was inside already.
struct Start {
  Indices point;
  Expr fits = true;

  Start(const Indices& wanted, const ShapeExpr& extents, const ShapeExpr& whole) {
    for (int axis = 0; axis < whole.rank(); ++axis) {
      const DimExpr last = whole[axis] - extents[axis];
      if (is_surely_negative(last))
        throw Error(fmt::format("a window of {} does not fit {}", to_string(extents), to_string(whole)));
      const Expr& index = wanted.at(axis);
      const bool is_known = index->index == 0 || index->as<node::AxisValue>();
      point.push_back(is_known ? index : last == 0 ? Expr(last) : clamp(index, 0, last));
      if (!is_known) fits = fits && index >= 0 && index <= last;
    }
  }
};

Expr plus(const Expr& start, const Expr& offset) {
  return start->index == 0 ? offset : offset->index == 0 ? start : start + offset;
}

Indices starts_from(const Call& call, std::size_t first, int rank) {
  Indices starts;
  for (const Value& start : std::span(call.operands).subspan(first)) {
    if (shape_of(start).rank() > 0) throw Error("its start indices must be scalars");
    starts.push_back(as_index(element_of(start, {}, {})));
  }
  if (std::ssize(starts) != rank)
    throw Error(fmt::format("it takes {} start indices, but has {}", rank, starts.size()));
  return starts;
}

TenExpr dynamic_slice(const Call& call) {
  const TenExpr x = call.tensor(0);
  const ShapeExpr extents = read_sizes(call["slice_sizes"], x.rank());
  const Start start(starts_from(call, 1, x.rank()), extents, x.shape());
  return compute("dynamic_slice", extents, {}, [&](Indices point) {
    std::ranges::transform(start.point, point, point.begin(), plus);
    return x(point);
  });
}

/// Scatters each element of `values` to `target` of its point. Their last `whole` axes are those of `base`.
TenExpr scatter_windows(const TenExpr& base, const TenExpr& values, int whole,
                        const std::function<Indices(const Indices&)>& target, std::optional<Op> combine, bool drops) {
  const std::vector<Axis> axes = make_axes(values.shape());
  const std::vector<Axis> places(axes.begin(), axes.end() - whole);
  Tensors indices;
  const Indices point = target({axes.begin(), axes.end()});
  for (const Expr& index : std::span(point).first(base.rank() - whole))
    indices.push_back(make_compute("index", places, {index}));
  if (!indices.empty()) return make_scatter("scatter", {base, indices, values, combine, drops});
  // There must be an index, so there must be an axis for it.
  const TenExpr stacked = expand_dims(base, 0);
  const TenExpr first = zeros(values.shape().slice(0, values.rank() - whole), i64);
  return squeeze(make_scatter("scatter", {stacked, {first}, values, combine, drops}), 0);
}

TenExpr dynamic_update_slice(const Call& call) {
  const TenExpr x = call.tensor(0);
  TenExpr update = call.tensor(1);
  if (update.rank() != x.rank()) throw Error(fmt::format("{} is no window of {}", describe(update), describe(x)));
  const Start start(starts_from(call, 2, x.rank()), update.shape(), x.shape());
  int whole = 0;
  while (whole < x.rank() && update.shape()[-1 - whole] == x.shape()[-1 - whole]) ++whole;
  if (whole == x.rank() && update.dtype() == x.dtype()) return update;
  return scatter_windows(
      x, update, whole,
      [&](Indices point) {
        std::ranges::transform(start.point, point, point.begin(), plus);
        return point;
      },
      std::nullopt, true);
}

/// How the indices of a gather or a scatter give the start of a window.
struct IndexLayout {
  TenExpr indices;
  std::vector<int> indexed;        ///< The operand's axis for each entry of the indices' last axis.
  std::vector<int> operand_batch;  ///< The operand's axes that go with
  std::vector<int> indices_batch;  ///< these of the indices.
  std::vector<int> window;         ///< The operand's axes that the windows have.

  IndexLayout(const Call& call, const char* indexed_name, const char* batch_name, const char* collapsed_name)
      : indices(call.tensor(1)) {
    const int rank = shape_of(call.operands[0]).rank();
    const Json& numbers = call["dimension_numbers"];
    indexed = read_axes(numbers.at(indexed_name), rank);
    operand_batch = read_axes(numbers.value("operand_batching_dims", Json::array()), rank);
    indices_batch = read_axes(numbers.value(batch_name, Json::array()), indices.rank() - 1);
    std::vector<int> absent = read_axes(numbers.at(collapsed_name), rank);
    absent.insert(absent.end(), operand_batch.begin(), operand_batch.end());
    window = other_axes(absent, rank);
    if (indices.shape()[-1] != indexed.size() ||
        pick(indices.shape(), indices_batch) != pick(shape_of(call.operands[0]), operand_batch))
      throw Error(fmt::format("its dimension numbers do not fit the indices {}", describe(indices)));
  }

  ShapeExpr places() const { return indices.shape().slice(0, indices.rank() - 1); }

  /// The element of the operand at `offsets` into the window for `place`.
  Start locate(const Indices& place, const Indices& offsets, const ShapeExpr& extents, const ShapeExpr& whole) const {
    Indices wanted(whole.rank(), Expr(DimExpr(0)));
    Indices entry = place;
    entry.emplace_back(0);
    for (std::size_t i = 0; i < indexed.size(); ++i)
      wanted[indexed[i]] = as_index(indices(with_index(entry, indices.rank() - 1, i)));
    for (std::size_t i = 0; i < operand_batch.size(); ++i) wanted[operand_batch[i]] = place.at(indices_batch[i]);
    Start start(wanted, extents, whole);
    for (std::size_t i = 0; i < window.size(); ++i)
      start.point[window[i]] = plus(start.point[window[i]], offsets.at(i));
    return start;
  }
};

bool skips_strays(const Call& call, bool when_promised) {
  const Json& mode = call["mode"];
  if (mode == "PROMISE_IN_BOUNDS") return when_promised;
  if (mode != "CLIP" && mode != "FILL_OR_DROP") throw Error(fmt::format("unknown mode {:.40}", mode.dump()));
  return mode != "CLIP";
}

Expr fill_value(const Call& call, DType type) {
  if (call.has("fill_value")) return make_constant(read_scalar(call["fill_value"], type));
  return make_constant(is_float(type)    ? Scalar::of(type, NAN)
                       : is_signed(type) ? Scalar::lowest(type)
                                         : Scalar::highest(type));
}

TenExpr gather(const Call& call) {
  const TenExpr x = call.tensor(0);
  const IndexLayout layout(call, "start_index_map", "start_indices_batching_dims", "collapsed_slice_dims");
  const ShapeExpr extents = read_sizes(call["slice_sizes"], x.rank());
  const int rank = layout.places().rank() + static_cast<int>(layout.window.size());
  const std::vector<int> offset_axes = read_axes(call["dimension_numbers"].at("offset_dims"), rank);
  const std::vector<int> place_axes = other_axes(offset_axes, rank);
  std::vector<DimExpr> shape(rank, 0);
  for (std::size_t i = 0; i < offset_axes.size(); ++i) shape[offset_axes[i]] = extents[layout.window.at(i)];
  for (std::size_t i = 0; i < place_axes.size(); ++i) shape[place_axes[i]] = layout.places()[static_cast<int>(i)];
  if (x.shape().size() == 0) return full(shape, fill_value(call, x.dtype()));
  return compute("gather", shape, {}, [&](const Indices& point) {
    const Start at = layout.locate(pick(point, place_axes), pick(point, offset_axes), extents, x.shape());
    return skips_strays(call, false) && !at.fits->as<node::Constant>()
               ? select(at.fits, x(at.point), fill_value(call, x.dtype()))
               : x(at.point);
  });
}

TenExpr scatter_by(const Call& call, std::optional<Op> combine, const TenExpr& updates) {
  TenExpr x = call.tensor(0);
  const IndexLayout layout(call, "scatter_dims_to_operand_dims", "scatter_indices_batching_dims",
                           "inserted_window_dims");
  const std::vector<int> window_axes = read_axes(call["dimension_numbers"].at("update_window_dims"), updates.rank());
  std::vector<int> order = other_axes(window_axes, updates.rank());
  if (pick(updates.shape(), order) != layout.places() || window_axes.size() != layout.window.size())
    throw Error(fmt::format("the updates {} do not fit the indices {}", describe(updates), describe(layout.indices)));
  if (x.shape().size() == 0) return x;
  const auto places = std::ssize(order);
  order.insert(order.end(), window_axes.begin(), window_axes.end());
  std::vector<DimExpr> extents(x.rank(), 1);
  for (std::size_t i = 0; i < window_axes.size(); ++i) extents[layout.window[i]] = updates.shape()[window_axes[i]];

  int whole = 0;
  for (int axis = x.rank() - 1;
       is_among(axis, layout.window) && !is_among(axis, layout.indexed) && extents[axis] == x.shape()[axis]; --axis)
    ++whole;
  const auto target = [&](const Indices& point) {
    Start at = layout.locate({point.begin(), point.begin() + places}, {point.begin() + places, point.end()}, extents,
                             x.shape());
    if (skips_strays(call, true) && !at.fits->as<node::Constant>()) at.point[0] = select(at.fits, at.point[0], -1);
    return at.point;
  };
  if (x.dtype() == boolean && (combine == Op::add || combine == Op::mul))
    combine = combine == Op::add ? Op::max : Op::min;
  return scatter_windows(x, permute(updates, order), whole, target, combine, true);
}

TenExpr replace(const Call& call) {
  const auto rule = call.equation.bodies.find("update_jaxpr");
  if (rule != call.equation.bodies.end()) {
    const Values operands = {placeholder("old", call.result_type(), {}), placeholder("new", call.result_type(), {})};
    if (!to_tensor(call.run(*rule->second, operands).at(0)).same_as(to_tensor(operands[1])))
      throw Error("a scatter with a function of its own is not supported",
                  "gather the elements, apply the function, and set them");
  }
  return scatter_by(call, std::nullopt, call.tensor(2));
}

}  // namespace

void add_indexing(Primitives& primitives) {
  primitives.emplace("dynamic_slice", single(Primitive::any, dynamic_slice));
  primitives.emplace("dynamic_update_slice", single(Primitive::any, dynamic_update_slice));
  primitives.emplace("gather", single(2, gather));
  primitives.emplace("scatter", single(3, replace));
  primitives.emplace("scatter-sub",
                     single(3, [](const Call& call) { return scatter_by(call, Op::add, -call.tensor(2)); }));
  for (const auto& [name, op] : {std::pair{"scatter-add", Op::add},
                                 {"scatter-mul", Op::mul},
                                 {"scatter-min", Op::min},
                                 {"scatter-max", Op::max}})
    primitives.emplace(
        name, single(3, [combine = op](const Call& call) { return scatter_by(call, combine, call.tensor(2)); }));
}

}  // namespace tenloom::jaxpr
