#include <tenloom/edsl/tensor.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <tenloom/runtime/error.hpp>

#include "edsl/nodes.hpp"
#include "edsl/read_safety.hpp"
#include "edsl/share.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {
namespace {

void check_shape(const std::string& name, const ShapeExpr& shape) {
  if (name.empty()) throw Error(fmt::format("a tensor of shape {} has an empty name", to_string(shape)));
  if (shape.rank() > max_rank) {
    throw Error(fmt::format("{} has rank {}, and the limit is {}", name, shape.rank(), max_rank));
  }
  double elements = 1;
  for (const DimExpr& extent : shape) {
    const std::int64_t known = extent.as_constant().value_or(1);
    if (known < 0) throw Error(fmt::format("{} has a negative extent: its shape is {}", name, to_string(shape)));
    elements *= static_cast<double>(std::max<std::int64_t>(known, 1));
  }
  if (elements > 0x1p52) {
    throw Error(fmt::format("{} is too large: its shape {} has more than 2^52 elements", name, to_string(shape)));
  }
}

const Compute& definition_of(const TenExpr& tensor) {
  if (const auto* compute = tensor->as<Compute>()) return *compute;
  throw Error(fmt::format("{} is {}, so it has no axes to schedule", tensor.name(),
                          tensor->as<Placeholder>() ? "an input" : "a constant"));
}

}  // namespace

const std::string& TenExpr::name() const { return node_->names[component_]; }
DType TenExpr::dtype() const { return node_->types[component_]; }
const ShapeExpr& TenExpr::shape() const { return node_->shape; }

Axis TenExpr::axis(int position) const {
  const std::vector<Axis>& axes = definition_of(*this).axes;
  if (position < -rank() || position >= rank())
    throw Error(fmt::format("{} has no axis {}", describe(*this), position));
  return axes[position < 0 ? position + rank() : position];
}

Axis TenExpr::axis(const std::string& name) const {
  const Compute& compute = definition_of(*this);
  std::vector<Axis> axes = compute.axes;
  for (const Expr& expr : post_order(compute.bodies, [](const Expr& part) { return part->has_reduction; })) {
    if (const auto* reduce = expr->as<node::Reduce>())
      axes.insert(axes.end(), reduce->axes.begin(), reduce->axes.end());
  }
  std::vector<std::string> names;
  for (const Axis& axis : axes) {
    if (axis.name() == name) return axis;
    names.push_back(axis.name());
  }
  throw Error(fmt::format("{} has no axis named {}", this->name(), name),
              fmt::format("its axes are: {}", fmt::join(names, ", ")));
}

Expr TenExpr::operator()(const std::vector<Expr>& indices) const {
  if (std::ssize(indices) != rank()) {
    throw Error(fmt::format("{} takes {} {}, not {}", describe(*this), rank(), rank() == 1 ? "index" : "indices",
                            indices.size()),
                "give one index for each axis");
  }
  std::vector<Expr> wide;
  wide.reserve(indices.size());
  for (const Expr& index : indices) {
    if (!is_integer(index.dtype())) {
      throw Error(fmt::format("index {} of {} is {}, not an integer", wide.size(), name(), name_of(index.dtype())),
                  "cast it to i64");
    }
    wide.push_back(index->index ? index : cast(i64, index));
  }
  return make_expr(dtype(), node::Read{*this}, std::move(wide));
}

TenExpr placeholder(const std::string& name, DType type, const ShapeExpr& shape, const PlaceholderOptions& options) {
  check_shape(name, shape);
  return TenExpr(share(TensorNode{{name}, shape, {type}, Placeholder{options.strided}}));
}

TenExpr constant(const std::string& name, const Array& values) { return make_constant(name, values.clone()); }

TenExpr make_constant(std::string name, Array values) {
  const ShapeExpr shape = std::vector<DimExpr>(values.shape().begin(), values.shape().end());
  check_shape(name, shape);
  const DType type = values.dtype();
  return TenExpr(share(TensorNode{{std::move(name)}, shape, {type}, std::move(values)}));
}

std::vector<Axis> make_axes(const ShapeExpr& shape, const std::vector<std::string>& names) {
  std::vector<Axis> axes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    std::string name = !names.empty()     ? names[axis]
                       : shape.rank() > 2 ? fmt::format("i{}", axis)
                       : axis == 0        ? "i"
                                          : "j";
    axes.push_back(make_axis(std::move(name), {0, shape[axis].index()}, false));
  }
  return axes;
}

TenExpr compute(const std::string& name, const ShapeExpr& shape, const std::vector<std::string>& axis_names,
                const std::function<Expr(const std::vector<Expr>&)>& element) {
  return compute_tuple({name}, shape, axis_names,
                       [&](const std::vector<Expr>& point) { return std::vector{element(point)}; })[0];
}

std::vector<TenExpr> compute_tuple(const std::vector<std::string>& names, const ShapeExpr& shape,
                                   const std::vector<std::string>& axis_names,
                                   const std::function<std::vector<Expr>(const std::vector<Expr>&)>& elements) {
  if (names.empty()) throw Error(fmt::format("a stage of shape {} has no names", to_string(shape)));
  for (const std::string& name : names) check_shape(name, shape);
  if (!axis_names.empty() && std::ssize(axis_names) != shape.rank()) {
    throw Error(fmt::format("{} has shape {}, but {} axis names", names[0], to_string(shape), axis_names.size()));
  }
  std::vector<Axis> axes = make_axes(shape, axis_names);
  std::vector<Expr> bodies = elements({axes.begin(), axes.end()});
  if (bodies.size() != names.size()) {
    throw Error(fmt::format("{} needs one value for each name, but has {}", fmt::join(names, ", "), bodies.size()));
  }
  std::vector<TenExpr> tensors = {make_compute(names, std::move(axes), std::move(bodies))};
  while (tensors.size() < names.size()) tensors.push_back(TenExpr(tensors[0].node(), static_cast<int>(tensors.size())));
  return tensors;
}

TenExpr make_compute(const std::string& name, std::vector<Axis> axes, std::vector<Expr> bodies) {
  std::vector<std::string> names = {name};
  while (names.size() < bodies.size()) names.push_back(fmt::format("{}_{}", name, names.size()));
  return make_compute(std::move(names), std::move(axes), std::move(bodies));
}

TenExpr renamed(const TenExpr& tensor, const std::string& name) {
  const auto* compute = tensor->as<Compute>();
  // The messages of a stage's conditions have its name in them.
  if (compute && !compute->safety.conditions.empty()) return make_compute(name, compute->axes, compute->bodies);
  return TenExpr(share(TensorNode{{name}, tensor.shape(), tensor->types, tensor->kind}));
}

std::vector<Index> strides_named(const std::string& name, int rank) {
  std::vector<Index> strides;
  for (int axis = 0; axis + 1 < rank; ++axis)
    strides.emplace_back(Var::dimension(fmt::format("{}.stride{}", name, axis)));
  return strides;
}

std::vector<Index> strides_of(const TenExpr& tensor) {
  const auto* input = tensor->as<Placeholder>();
  return input && input->strided ? strides_named(tensor.name(), tensor.rank()) : std::vector<Index>();
}

TenExpr make_compute(std::vector<std::string> names, std::vector<Axis> axes, std::vector<Expr> bodies) {
  const std::string& name = names[0];
  std::vector<DimExpr> shape;
  for (const Axis& axis : axes) shape.push_back(axis.extent());
  check_shape(name, shape);
  std::vector<DType> types;
  for (Expr& body : bodies) {
    body = settle(body);
    types.push_back(body.dtype());
    for (const Axis& axis : body->free_axes) {
      if (contains(axes, axis)) continue;
      throw Error(
          fmt::format("{} uses axis {} outside {}", name, axis.name(),
                      axis->reduces ? "any reduction over it" : "the stage that it belongs to"),
          axis->reduces ? fmt::format("put the value inside a sum or another reduction over {}", axis.name()) : "");
    }
  }
  ReadSafety safety = analyse_reads(name, axes, bodies);
  return TenExpr(share(TensorNode{std::move(names), std::move(shape), std::move(types),
                                  Compute{std::move(axes), std::move(bodies), std::move(safety)}}));
}

void detail::refuse_arity(const std::string& name, const ShapeExpr& shape, int arity) {
  throw Error(fmt::format("{} has shape {}, so its function must take {} indices, not {}", name, to_string(shape),
                          shape.rank(), arity));
}

std::string describe(const TenExpr& tensor) {
  return fmt::format("{}: {}{}", tensor.name(), name_of(tensor.dtype()), to_string(tensor.shape()));
}

}  // namespace tenloom
