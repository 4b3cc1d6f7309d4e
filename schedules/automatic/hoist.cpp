#include <algorithm>

#include "edsl/axes.hpp"
#include "edsl/control.hpp"
#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/rewrites.hpp"
#include "schedules/patterns.hpp"

namespace tenloom {
namespace {

/// A shallower product is no faster for all steps at once, and would only take memory.
constexpr double least_depth = 16;
/// A stage for all steps may be this many times the size of the scan's sequences, or else have this many elements.
constexpr double most_growth = 16;
constexpr double always_affordable = 1 << 20;

double elements_of(const TenExpr& tensor) { return estimate(tensor.shape().size().index()); }

/// The most elements that a stage may have for each step.
double room_per_step(const Control& scan) {
  const Region& body = scan.regions[0];
  double moved = 0;
  for (const std::vector<TenExpr>* tensors : {&body.parameters, &body.results}) {
    for (const TenExpr& item : std::span(*tensors).subspan(scan.carries)) moved += elements_of(item);
  }
  return std::max(most_growth * moved, always_affordable / estimate(scan.length, HUGE_VAL));
}

/// Whether a stage sums products with something that every step shares.
bool is_product_with_weights(const Compute& compute, const Region& region) {
  const std::optional<Expr> reduction = main_reduction(compute.bodies);
  if (!reduction || !match_sum_of_products(*reduction) ||
      estimate_points((*reduction)->as<node::Reduce>()->axes) < least_depth)
    return false;
  return std::ranges::any_of(reads_in((*reduction)->operands),
                             [&](const Expr& read) { return !is_inside(read->as<node::Read>()->tensor, region); });
}

/// A stage of a region for all steps, given the tensors for all steps of those that it reads.
TenExpr for_all_steps(const TenExpr& stage, const Index& length, const std::unordered_map<TenExpr, TenExpr>& stacked) {
  const Compute& compute = *stage->as<Compute>();
  std::vector<Axis> axes = compute.axes;
  const Axis step = *axes.insert(axes.begin(), make_axis("step", {0, length}, false));
  const auto retarget = [&](const Expr& expr, std::vector<Expr> operands) {
    const auto* read = expr->as<node::Read>();
    if (!read || !stacked.contains(read->tensor)) return with_operands(expr, std::move(operands));
    operands.emplace(operands.begin(), step);
    return stacked.at(read->tensor)(operands);
  };
  return make_compute(stage.name() + "_steps", axes,
                      transform(compute.bodies, retarget, [](const Expr& expr) { return expr->is_in_region; }));
}

}  // namespace

TenExpr hoist_from_scan(const TenExpr& tensor) {
  const Control& scan = *tensor->as<Control>();
  if (scan.kind != Control::Kind::scan) return tensor;
  const Region& body = scan.regions[0];
  std::unordered_map<TenExpr, TenExpr> stacked;
  for (std::size_t i = scan.carries; i < scan.operands.size(); ++i)
    stacked.emplace(body.parameters[i], scan.operands[i]);

  const double room = room_per_step(scan);
  Control hoisted = scan;
  Region old = body;
  for (const TenExpr& stage :
       tensors_behind(body.results, [&](const TenExpr& other) { return !is_inside(other, body); })) {
    const auto is_ready = [&](const TenExpr& producer) {
      return !is_inside(producer, body) || stacked.contains(producer);
    };
    if (stage->region() != body.id || !stage->as<Compute>() || stage->types.size() > 1 || stage.rank() == max_rank ||
        elements_of(stage) > room || !std::ranges::all_of(producers_of(*stage.node()), is_ready))
      continue;
    const TenExpr all = stacked.emplace(stage, for_all_steps(stage, scan.length, stacked)).first->second;
    // Out here, a condition on the sizes would bind a scan of no steps too.
    if (!all->as<Compute>()->safety.conditions.empty()) {
      stacked.erase(stage);
    } else if (is_product_with_weights(*stage->as<Compute>(), body)) {
      hoisted.operands.push_back(all);
      old.parameters.push_back(stage);
    }
  }
  if (hoisted.operands.size() == scan.operands.size()) return tensor;
  hoisted.regions.clear();
  Region& region = add_region(hoisted);
  region.results = instantiate(old, region.parameters);
  drop_unused_sequences(hoisted);
  return renamed(finish(std::move(hoisted))[0], tensor->names);
}

}  // namespace tenloom
