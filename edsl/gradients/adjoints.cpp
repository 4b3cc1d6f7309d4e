#include "edsl/gradients/adjoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tenloom/runtime/error.hpp>

#include "edsl/graph.hpp"

namespace tenloom::gradients {
namespace {

/// The scatters, first to last, if `tensor` only adds to zeros.
Tensors scatters_into_zeros(TenExpr tensor) {
  Tensors chain;
  while (tensor->as<Scatter>() && tensor->as<Scatter>()->combine == Op::add)
    tensor = chain.emplace_back(tensor)->as<Scatter>()->base;
  const auto* start =
      tensor->as<Compute>() ? tensor->as<Compute>()->bodies[tensor.component()]->as<node::Constant>() : nullptr;
  return start && start->value.bits == 0 ? Tensors(chain.rbegin(), chain.rend()) : Tensors();
}

}  // namespace

TenExpr added(const std::string& name, const Tensors& parts) {
  Tensors dense;
  Tensors scatters;
  for (const TenExpr& part : parts) {
    const Tensors chain = scatters_into_zeros(part);
    if (chain.empty()) dense.push_back(part);
    scatters.insert(scatters.end(), chain.begin(), chain.end());
  }
  TenExpr total = dense.empty() ? scatters[0]->as<Scatter>()->base : dense[0];
  if (dense.size() > 1) {
    total = compute(name, total.shape(), {}, [&](const std::vector<Expr>& point) {
      Expr value = dense[0](point);
      for (const TenExpr& part : std::span(dense).subspan(1)) value = value + part(point);
      return value;
    });
  }
  for (const TenExpr& scatter : scatters) {
    Tensors operands = operands_of(*scatter.node());
    operands[0] = total;
    total = with_operands(scatter, operands);
  }
  return total;
}

TenExpr filled(const std::string& name, DType type, const ShapeExpr& shape, const Expr& value) {
  return make_compute(name, make_axes(shape), {settle(value, type)});
}

void Adjoints::activate(const TenExpr& tensor) {
  if (is_float(tensor.dtype())) active_.insert(tensor);
}

bool Adjoints::follow(const TenExpr& tensor) {
  if (std::ranges::none_of(producers_of(*tensor.node()), [&](const TenExpr& producer) { return is_active(producer); }))
    return false;
  for (const TenExpr& component : components_of(tensor)) activate(component);
  return true;
}

void Adjoints::add(const TenExpr& tensor, Adjoint part) {
  if (is_active(tensor)) parts_[tensor].push_back(std::move(part));
}

std::optional<Adjoint> Adjoints::total(const TenExpr& tensor) {
  const auto found = parts_.find(tensor);
  if (found == parts_.end()) return std::nullopt;
  std::vector<Adjoint>& parts = found->second;
  if (parts.size() == 1) return parts[0];
  Tensors tensors;
  for (const Adjoint& part : parts) tensors.push_back(part.tensor);
  const TenExpr sum = added(adjoint_name(tensor), tensors);
  parts = {{sum, std::ranges::all_of(parts, &Adjoint::has_holes)}};
  return parts[0];
}

TenExpr Adjoints::total_or_zeros(const TenExpr& tensor) {
  const std::optional<Adjoint> adjoint = total(tensor);
  return adjoint ? adjoint->tensor : filled(adjoint_name(tensor), tensor.dtype(), tensor.shape(), 0);
}

void pull_back_nodes(std::span<const TenExpr> nodes, Adjoints& adjoints) {
  for (auto tensor = nodes.rbegin(); tensor != nodes.rend(); ++tensor) {
    const auto has_adjoint = [&](const TenExpr& component) { return adjoints.total(component).has_value(); };
    if (std::ranges::none_of(components_of(*tensor), has_adjoint)) continue;
    if ((*tensor)->as<Compute>())
      pull_back_stage(*tensor, adjoints);
    else if ((*tensor)->as<Scatter>())
      pull_back_scatter(*tensor, adjoints);
    else
      pull_back_control(*tensor, adjoints);
  }
}

Tensors pull_back(std::span<const std::pair<TenExpr, Adjoint>> seeds, std::span<const TenExpr> inputs, Reach reach) {
  Tensors roots;
  for (const auto& [tensor, adjoint] : seeds) roots.push_back(tensor);
  std::unordered_set<const TensorNode*> ends;
  for (const TenExpr& input : reach == Reach::up_to_inputs ? inputs : inputs.first(0)) ends.insert(input.node().get());
  const auto is_end = [&](const TenExpr& tensor) { return ends.contains(tensor.node().get()); };
  const Tensors nodes = tensors_behind(roots, is_end);

  Adjoints adjoints;
  for (const TenExpr& input : inputs) adjoints.activate(input);
  std::unordered_set<RegionId> inner;
  Tensors active;
  for (const TenExpr& tensor : nodes) {
    if (is_end(tensor)) continue;
    if (const auto* control = tensor->as<Control>()) {
      for (const Region& region : control->regions) inner.insert(region.id);
    }
    if (adjoints.follow(tensor)) active.push_back(tensor);
  }
  for (const TenExpr& input : inputs) {
    if (inner.contains(input->region()))
      throw Error(fmt::format("cannot differentiate by {} from outside its loop or branch", describe(input)));
  }

  for (const auto& [tensor, adjoint] : seeds) adjoints.add(tensor, adjoint);
  pull_back_nodes(active, adjoints);
  Tensors gradients;
  for (const TenExpr& input : inputs) gradients.push_back(adjoints.total_or_zeros(input));
  return gradients;
}

}  // namespace tenloom::gradients
