#include <fmt/format.h>

#include <tenloom/edsl/operators.hpp>

#include "edsl/jaxpr/call.hpp"
#include "edsl/ops/pad.hpp"

namespace tenloom::jaxpr {
namespace {

TenExpr broadcast_in_dim(const Call& call) {
  const ShapeExpr shape = read_sizes(call["shape"]);
  const ShapeExpr own = shape_of(call.operands[0]);
  const std::vector<int> axes = read_axes(call["broadcast_dimensions"], shape.rank());
  const ShapeExpr stretched = pick(shape, axes);
  if (!std::ranges::equal(own, stretched, [](const DimExpr& a, const DimExpr& b) { return a == b || a == 1; }))
    throw Error(
        fmt::format("{} does not stretch to axes [{}] of {}", to_string(own), fmt::join(axes, ", "), to_string(shape)));
  return compute("broadcast", shape, {},
                 [&](const Indices& point) { return element_of(call.operands[0], stretched, pick(point, axes)); });
}

TenExpr iota(const Call& call) {
  const ShapeExpr shape = read_sizes(call["shape"]);
  const int axis = read_position(call["dimension"], shape.rank());
  return compute("iota", shape, {}, [&](const Indices& point) { return cast(call.type("dtype"), point[axis]); });
}

TenExpr reshaped(const Call& call) {
  const TenExpr given = call.tensor(0);
  const TenExpr x = call.has("dimensions") ? permute(given, read_axes(call["dimensions"], given.rank())) : given;
  return reshape(x, read_sizes(call["new_sizes"]));
}

TenExpr sliced(const Call& call) {
  const TenExpr x = call.tensor(0);
  const ShapeExpr starts = read_sizes(call["start_indices"], x.rank());
  const ShapeExpr limits = read_sizes(call["limit_indices"], x.rank());
  std::vector<std::int64_t> strides;
  std::vector<DimExpr> extents;
  for (int axis = 0; axis < x.rank(); ++axis) {
    strides.push_back(call.has("strides") ? read_count(call["strides"].at(axis), 1) : 1);
    extents.push_back((limits[axis] - starts[axis] + strides.back() - 1) / strides.back());
  }
  return compute("slice", extents, {}, [&](Indices point) {
    for (int axis = 0; axis < x.rank(); ++axis) point[axis] = shifted(scaled(point[axis], strides[axis]), starts[axis]);
    return x(point);
  });
}

TenExpr padded(const Call& call) {
  const TenExpr x = call.tensor(0);
  const Json& config = call["padding_config"];
  if (std::ssize(config) != x.rank() || shape_of(call.operands[1]).rank() != 0 ||
      dtype_of(call.operands[1]) != x.dtype())
    throw Error(fmt::format("it needs a scalar of the type of {}, and a padding for each of its axes", describe(x)));
  std::vector<Padding> padding;
  for (const Json& axis : config)
    padding.push_back({read_size(axis.at(0)), read_size(axis.at(1)), read_count(axis.at(2), 0)});
  return general_pad("pad", x, padding, element_of(call.operands[1], {}, {}));
}

Values split_by_sizes(const Call& call) {
  const TenExpr x = call.tensor(0);
  const int axis = read_position(call["axis"], x.rank());
  Values parts;
  DimExpr start = 0;
  for (const DimExpr& size : read_sizes(call["sizes"])) {
    parts.emplace_back(compute("split", with_extent(x.shape(), axis, size), {}, [&](const Indices& point) {
      return x(with_index(point, axis, shifted(point[axis], start)));
    }));
    start = start + size;
  }
  if (start != x.shape()[axis])
    throw Error(fmt::format("the sizes add up to {}, but the operand is {}", to_string(start), describe(x)));
  return parts;
}

Values unstack(const Call& call) {
  const TenExpr x = call.tensor(0);
  const int axis = read_position(call["axis"], x.rank());
  if (x.shape()[axis] != std::ssize(call.equation.outputs))
    throw Error(fmt::format("it needs an outvar for each index of axis {} of {}", axis, describe(x)));
  Values parts;
  while (parts.size() < call.equation.outputs.size()) {
    parts.emplace_back(compute("unstack", pick(x.shape(), other_axes({&axis, 1}, x.rank())), {}, [&](Indices point) {
      point.emplace(point.begin() + axis, parts.size());
      return x(point);
    }));
  }
  return parts;
}

TenExpr tiled(const Call& call) {
  const TenExpr x = call.tensor(0);
  std::vector<DimExpr> extents;
  for (const DimExpr& count : read_sizes(call["reps"], x.rank()))
    extents.push_back(count * x.shape()[static_cast<int>(extents.size())]);
  return compute("tile", extents, {}, [&](Indices point) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (extents[axis] != x.shape()[axis]) point[axis] = point[axis] % x.shape()[axis];
    }
    return x(point);
  });
}

/// Where the sizes differ, the smaller type has a last axis that runs from the low bits to the high ones.
TenExpr reinterpreted(const Call& call) {
  const TenExpr x = call.tensor(0);
  const DType type = call.type("new_dtype");
  const int from = size_of(x.dtype());
  const int to = size_of(type);
  if (from == to) return bitcast(type, x);
  const auto bits_at = [&](const Indices& point) { return bitcast(integer_type(from, false), x(point)); };
  if (from > to) {
    return compute("bitcast", x.shape() + ShapeExpr{from / to}, {}, [&](const Indices& point) {
      const Expr whole = bits_at({point.begin(), point.end() - 1});
      return bitcast(type, cast(integer_type(to, false), whole >> cast(whole.dtype(), point.back() * 8 * to)));
    });
  }
  if (x.shape()[-1] != to / from)
    throw Error(fmt::format("the last axis of {} does not make one {}", describe(x), name_of(type)));
  return compute("bitcast", x.shape().slice(0, x.rank() - 1), {}, [&](Indices point) {
    Expr whole = cast(integer_type(to, false), 0);
    point.emplace_back(0);
    for (int part = 0; part < to / from; ++part)
      whole = whole | cast(whole.dtype(), bits_at(with_index(point, x.rank() - 1, part))) << 8 * from * part;
    return bitcast(type, whole);
  });
}

}  // namespace

void add_movement(Primitives& primitives) {
  const auto add = [&](const char* name, int count, TenExpr (*translate)(const Call&)) {
    primitives.emplace(name, single(count, translate));
  };
  add("broadcast_in_dim", 1, broadcast_in_dim);
  add("iota", 0, iota);
  add("empty", 0, [](const Call& call) { return zeros(read_sizes(call["shape"]), call.type("dtype")); });
  add("empty2", 0, [](const Call& call) { return zeros({}, call.type("dtype")); });
  add("reshape", 1, reshaped);
  add("squeeze", 1, [](const Call& call) { return squeeze(call.tensor(0), read_axes(call["dimensions"], max_rank)); });
  add("transpose", 1,
      [](const Call& call) { return permute(call.tensor(0), read_axes(call["permutation"], max_rank)); });
  add("rev", 1, [](const Call& call) { return flip(call.tensor(0), read_axes(call["dimensions"], max_rank)); });
  add("slice", 1, sliced);
  add("pad", 2, padded);
  add("concatenate", Primitive::any, [](const Call& call) {
    return concatenate(to_tensors(call.operands), read_position(call["dimension"], max_rank));
  });
  add("stack", Primitive::any,
      [](const Call& call) { return stack(to_tensors(call.operands), read_position(call["axis"], max_rank)); });
  add("tile", 1, tiled);
  add("bitcast_convert_type", 1, reinterpreted);
  primitives.emplace("split", Primitive{1, split_by_sizes});
  primitives.emplace("unstack", Primitive{1, unstack});
  for (const char* name : {"copy", "name", "stage", "optimization_barrier", "sharding_constraint", "layout_constraint",
                           "reshard", "device_put"})
    primitives.emplace(name, Primitive{Primitive::any, [](const Call& call) { return call.operands; }});
}

}  // namespace tenloom::jaxpr
