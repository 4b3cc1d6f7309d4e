#include "edsl/gradients/adjoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tenloom/runtime/error.hpp>

#include "edsl/graph.hpp"

namespace tenloom::gradients {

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
  const TenExpr sum = compute(adjoint_name(tensor), tensor.shape(), {}, [&](const std::vector<Expr>& point) {
    Expr value = parts[0].tensor(point);
    for (const Adjoint& part : std::span(parts).subspan(1)) value = value + part.tensor(point);
    return value;
  });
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
