// Looking into regions, and copying them.

#include <algorithm>
#include <unordered_set>

#include "edsl/control.hpp"
#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {
namespace {

/// The nodes of a region and of those inside it, and the ones outside that they use.
Tensors nodes_of(const Region& region) {
  return tensors_behind(region.results, [&](const TenExpr& tensor) { return !is_inside(tensor, region); });
}

class Copier {
 public:
  Tensors copy(const Region& region, std::span<const TenExpr> arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) copies_.insert_or_assign(region.parameters[i], arguments[i]);
    const std::unordered_set<TenExpr> given(region.parameters.begin(), region.parameters.end());
    for (const TenExpr& tensor : nodes_of(region)) {
      if (tensor->region() != region.id || !tensor->is_computed() || given.contains(tensor)) continue;
      for (const TenExpr& made : components_of(copy_node(tensor)))
        copies_.insert_or_assign(TenExpr(tensor.node(), made.component()), made);
    }
    return copies_of(region.results);
  }

 private:
  TenExpr copy_of(const TenExpr& tensor) const {
    const auto found = copies_.find(tensor);
    return found == copies_.end() ? tensor : found->second;
  }

  Tensors copies_of(Tensors tensors) const {
    for (TenExpr& tensor : tensors) tensor = copy_of(tensor);
    return tensors;
  }

  TenExpr copy_node(const TenExpr& tensor) {
    if (tensor->as<Scatter>()) return with_operands(tensor, copies_of(operands_of(*tensor.node())));
    if (const auto* compute = tensor->as<Compute>()) {
      const auto retarget = [&](const Expr& expr, std::vector<Expr> operands) {
        const auto* read = expr->as<node::Read>();
        return read ? copy_of(read->tensor)(operands) : with_operands(expr, std::move(operands));
      };
      return with_bodies(tensor,
                         transform(compute->bodies, retarget, [](const Expr& expr) { return expr->is_in_region; }));
    }
    Control control = *tensor->as<Control>();
    control.operands = copies_of(control.operands);
    for (const Region& old : std::exchange(control.regions, {})) {
      Region& region = add_region(control);
      region.results = copy(old, region.parameters);
    }
    return renamed(finish(std::move(control))[0], tensor->names);
  }

  std::unordered_map<TenExpr, TenExpr> copies_;
};

}  // namespace

void drop_unused_sequences(Control& control) {
  Region& body = control.regions[0];
  const Tensors nodes = nodes_of(body);
  const std::unordered_set<TenExpr> used(nodes.begin(), nodes.end());
  for (auto position = std::ssize(control.operands) - 1; std::cmp_greater_equal(position, control.carries);
       --position) {
    if (used.contains(body.parameters[position])) continue;
    body.parameters.erase(body.parameters.begin() + position);
    control.operands.erase(control.operands.begin() + position);
  }
}

Tensors captured_by(const Region& region) {
  Tensors used = region.results;
  for (const TenExpr& tensor : nodes_of(region)) {
    if (is_inside(tensor, region)) std::ranges::copy(producers_of(*tensor.node()), std::back_inserter(used));
  }
  std::unordered_set<TenExpr> seen;
  std::erase_if(used, [&](const TenExpr& tensor) { return is_inside(tensor, region) || !seen.insert(tensor).second; });
  return used;
}

Tensors instantiate(const Region& region, std::span<const TenExpr> arguments) {
  return Copier().copy(region, arguments);
}

}  // namespace tenloom
