// A product whose constant factor supplies the tile's columns needs no packing at a call, if that factor's axis is the
// last of the result. In a network the next layer then finds its depth contiguous as well.

#include <algorithm>

#include "edsl/axes.hpp"
#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/product.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/automatic/rewrites.hpp"
#include "schedules/automatic/traffic.hpp"

namespace tenloom {
namespace {

constexpr double fewest_features = 8;

/// The axis of a layer's features, if it has constant weights and other axes follow.
std::optional<Axis> features_of(const Compute& compute, const Product& product) {
  for (const Product::Side& side : product.sides) {
    if (side.run.size() == 1 && side.group == 0 && estimate(side.extent()) >= fewest_features &&
        !side.run[0].same_as(last_of(compute.axes)) && side.is_constant())
      return side.run[0];
  }
  return std::nullopt;
}

}  // namespace

bool ChannelsLast::suits(const Function& function) {
  const auto is_layer = [](const TenExpr& tensor) {
    const std::optional<Product> product = tensor->as<Compute>() ? match_product(*tensor->as<Compute>()) : std::nullopt;
    return product && features_of(*tensor->as<Compute>(), *product);
  };
  return std::ranges::count_if(function.graph().tensors, is_layer) > 1;
}

std::optional<Axis> ChannelsLast::axis_to_move(const Compute& compute) const {
  if (const std::optional<Product> product = match_product(compute)) return features_of(compute, *product);
  const std::optional<Expr> read = largest_read(compute.bodies);
  if (!read || !turned_.contains((*read)->as<node::Read>()->tensor.node().get())) return std::nullopt;
  const Expr& channel = (*read)->operands.back();
  if (!channel->index || channel->free_axes.size() != 1) return std::nullopt;
  const Axis& axis = channel->free_axes[0];
  const bool follows =
      !axis->reduces && channel->index->scale_of(axis->var) == 1 && !axis.same_as(last_of(compute.axes));
  return follows && estimate(axis->range.extent()) >= fewest_features ? std::optional(axis) : std::nullopt;
}

TenExpr ChannelsLast::operator()(const TenExpr& original, bool must_stay) {
  const auto look_through = [&](const Expr& expr, std::vector<Expr> operands) {
    const auto* read = expr->as<node::Read>();
    if (!read || !views_.contains(read->tensor.node().get())) return with_operands(expr, std::move(operands));
    const Compute& view = *read->tensor->as<Compute>();
    return substitute(view.bodies[read->tensor.component()], pair_up(view.axes, operands));
  };
  if (has_checks(*original->as<Compute>())) return original;
  TenExpr stage = with_bodies(original, transform(original->as<Compute>()->bodies, look_through,
                                                  [](const Expr& expr) { return !expr->index; }));
  const Compute& compute = *stage->as<Compute>();
  const std::optional<Axis> moved = must_stay ? std::nullopt : axis_to_move(compute);
  if (!moved) return stage;

  std::vector<Axis> axes = compute.axes;
  std::ranges::stable_partition(axes, [&](const Axis& axis) { return !axis.same_as(*moved); });
  const TenExpr turned = make_compute(stage->names, axes, compute.bodies);
  TenExpr view = with_bodies(stage, elements_at(turned, {axes.begin(), axes.end()}));
  turned_.insert(turned.node().get());
  views_.emplace(view.node().get(), view);
  return view;
}

}  // namespace tenloom
