#include <tenloom/edsl/tensor.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include <tenloom/runtime/error.hpp>

#include "edsl/nodes.hpp"
#include "edsl/share.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {
namespace {

const Compute& definition_of(const TenExpr& tensor) {
  if (const auto* compute = tensor->as<Compute>()) return *compute;
  throw Error(fmt::format("{} is {}, so it has no axes to schedule", tensor.name(),
                          tensor->as<Placeholder>() ? "an input"
                          : tensor->as<Array>()     ? "a constant"
                                                    : "not made by compute"));
}

std::vector<RegionId> find_regions(const TensorNode& node) {
  const auto* compute = node.as<Compute>();
  if (compute && std::ranges::none_of(compute->bodies, [](const Expr& body) { return body->is_in_region; })) return {};
  std::set<RegionId> regions;
  for (const TenExpr& producer : producers_of(node)) regions.insert(producer->regions.begin(), producer->regions.end());
  if (const auto* control = node.as<Control>()) {
    for (const Region& region : control->regions) regions.erase(region.id);
  }
  return {regions.begin(), regions.end()};
}

}  // namespace

const std::string& TenExpr::name() const { return node_->names[component_]; }
DType TenExpr::dtype() const { return node_->types[component_]; }
const ShapeExpr& TenExpr::shape() const { return node_->shapes[component_]; }

bool TenExpr::is_strided() const { return node_->as<Placeholder>() && node_->as<Placeholder>()->strided; }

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
  return make_tensor({{name}, {shape}, {type}, Placeholder{options.strided}});
}

TenExpr constant(const std::string& name, const Array& values) { return make_constant(name, values.clone()); }

TenExpr make_constant(std::string name, Array values) {
  const ShapeExpr shape = std::vector<DimExpr>(values.shape().begin(), values.shape().end());
  const DType type = values.dtype();
  return make_tensor({{std::move(name)}, {shape}, {type}, std::move(values)});
}

void check_name_and_shape(const std::string& name, const ShapeExpr& shape) {
  if (name.empty()) throw Error(fmt::format("a tensor of shape {} has an empty name", to_string(shape)));
  if (shape.rank() > max_rank) {
    throw Error(fmt::format("{} has rank {}, and the limit is {}", name, shape.rank(), max_rank));
  }
  double elements = 1;
  for (const DimExpr& extent : shape) {
    const std::int64_t known = extent.as_constant().value_or(1);
    if (known < 0) throw Error(fmt::format("{} has a negative extent: its shape is {}", name, to_string(shape)));
    // With named dimensions of at most 2^40, no call could bring such an extent within the limit.
    const std::int64_t fixed_part = extent.index().constant() > 1LL << 53 ? extent.index().constant() : 1;
    elements *= static_cast<double>(std::max(known, fixed_part));
  }
  if (elements > 0x1p52) {
    throw Error(fmt::format("{} is too large: its shape {} has more than 2^52 elements", name, to_string(shape)));
  }
}

TenExpr make_tensor(TensorNode node) {
  for (std::size_t i = 0; i < node.names.size(); ++i) check_name_and_shape(node.names[i], node.shapes[i]);
  if (!node.as<RegionParameter>()) node.regions = find_regions(node);
  return TenExpr(share(std::move(node)));
}

TenExpr renamed(const TenExpr& tensor, const std::vector<std::string>& names) {
  TensorNode node = *tensor.node();
  std::ranges::copy(names, node.names.begin());
  // The messages of a stage's conditions have its name in them.
  const auto* compute = node.as<Compute>();
  if (compute && !compute->safety.conditions.empty()) return make_compute(node.names, compute->axes, compute->bodies);
  return TenExpr(share(std::move(node)));
}

std::vector<TenExpr> components_of(const TenExpr& tensor) {
  std::vector<TenExpr> components;
  for (int component = 0; component < std::ssize(tensor->types); ++component)
    components.emplace_back(tensor.node(), component);
  return components;
}

std::vector<TenExpr> operands_of(const TensorNode& node) {
  std::vector<TenExpr> operands;
  if (const auto* scatter = node.as<Scatter>()) {
    operands = {scatter->base, scatter->values};
    operands.insert(operands.end(), scatter->indices.begin(), scatter->indices.end());
  } else if (const auto* control = node.as<Control>()) {
    operands = control->operands;
    for (const Region& region : control->regions)
      operands.insert(operands.end(), region.results.begin(), region.results.end());
  }
  return operands;
}

TenExpr with_operands(const TenExpr& tensor, std::span<const TenExpr> operands) {
  if (std::ranges::equal(operands, operands_of(*tensor.node()), &TenExpr::same_as)) return tensor;
  TensorNode node = *tensor.node();
  auto next = operands.begin();
  const auto take = [&](std::span<TenExpr> places) {
    for (TenExpr& place : places) place = *next++;
  };
  if (auto* scatter = std::get_if<Scatter>(&node.kind)) {
    take({&scatter->base, 1});
    take({&scatter->values, 1});
    take(scatter->indices);
  } else {
    auto& control = std::get<Control>(node.kind);
    take(control.operands);
    for (Region& region : control.regions) take(region.results);
  }
  return make_tensor(std::move(node));
}

std::vector<TenExpr> producers_of(const TensorNode& node) {
  const auto* compute = node.as<Compute>();
  if (!compute) return operands_of(node);
  std::vector<TenExpr> producers;
  for (const Expr& read : reads_in(compute->bodies)) producers.push_back(tensor_of(read));
  return producers;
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

std::string describe(const TenExpr& tensor) {
  return fmt::format("{}: {}{}", tensor.name(), name_of(tensor.dtype()), to_string(tensor.shape()));
}

}  // namespace tenloom
