#include <algorithm>
#include <cmath>

#include "edsl/graph.hpp"
#include "edsl/hash.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/automatic/rewrites.hpp"
#include "schedules/automatic/traffic.hpp"
#include "schedules/inline.hpp"
#include "schedules/patterns.hpp"

namespace tenloom {
namespace {

/// Past this many operations in one loop body, code generation slows by more than the saved pass over memory is worth.
constexpr std::size_t largest_host = 400;

/// Whether no two iterations round the use read the same element, as far as is plain to see.
bool reads_each_once(const Use& use) {
  return std::ranges::all_of(use.loops, [&](const Axis& loop) {
    return loop->range.extent() == 1 || std::ranges::any_of(use.indices, [&](const Expr& index) {
             return index->index && index->free_axes.size() == 1 && index->index->scale_of(loop->var) != 0;
           });
  });
}

/// Whether the host has no reduction yet, and takes a box of the stage with its axes in order.
bool is_epilogue(const Definition& stage, const Use& use) {
  const Definition& host = *use.host->definition;
  std::vector<Axis> axes = host.axes;
  std::erase_if(axes, [](const Axis& axis) { return axis->range.extent() == 1; });
  std::vector<Expr> indices;
  for (std::size_t i = 0; i < stage.axes.size(); ++i) {
    if (stage.axes[i]->range.extent() != 1 || use.indices[i]->index != 0) indices.push_back(use.indices[i]);
  }
  const Facts facts = facts_inside(host.axes);
  std::erase_if(indices,
                [&](const Expr& index) { return index->index && facts.simplify(*index->index).is_constant(); });
  const auto is_same_point = [&](const Expr& index, const Axis& axis) {
    return index->index && !(facts.simplify(*index->index) - axis->var).varies();
  };
  // A part of a running reduction would be worked out from the start for each element.
  const std::optional<Expr> reduction = main_reduction(stage.bodies);
  if (stage.tensor.shape().size() != host.tensor.shape().size() && reduction && prefix_axis(*reduction, stage.axes))
    return false;
  return !use.host->has_reduction && !use.speculative && std::ranges::equal(indices, axes, is_same_point);
}

/// Whether a running reduction reads each element once, as it does when it is scheduled.
bool runs_over_once(const Use& use) {
  const Definition& host = *use.host->definition;
  const std::optional<Expr> reduction = main_reduction(host.bodies);
  Use scheduled = use;
  std::erase_if(scheduled.loops, [&](const Axis& axis) { return reduction && match_prefix(*reduction, axis); });
  return reads_each_once(scheduled);
}

/// Whether a stage only widens 16-bit floats for a sum that takes no windows of them. The sum or its packer does that
/// for next to nothing, and reads half as much.
bool is_widened_weight(const Definition& stage, const Use& use) {
  const Expr& body = stage.bodies[0];
  const auto is_plain = [](const Expr& index) { return index->index && index->free_axes.size() <= 1; };
  return body->is(Op::cast) && is_half(body->operands[0].dtype()) && only_moves_data(body->operands[0]) &&
         use.host->has_reduction && std::ranges::all_of(use.indices, is_plain);
}

/// What an element of an elementwise stage takes, with the producers that only it reads.
struct Price {
  double operations = 0;
  int loads = 0;
  std::vector<const TensorNode*> sources;  ///< The tensors about as large as itself that it reads.
  bool is_constant = true;                 ///< Whether it is known when the kernel is built.
};

std::vector<Price> find_prices(std::span<const Definition> stages, const std::unordered_map<TenExpr, int>& uses) {
  std::vector<Price> prices;
  std::unordered_map<const TensorNode*, std::size_t> positions;
  for (const Definition& stage : stages) {
    Price price{.is_constant = stage.operands.empty()};
    std::unordered_set<std::size_t> seen;
    for (const Expr& expr : post_order(stage.bodies, [](const Expr& part) { return !part->index; })) {
      if (expr->as<node::Operation>() && !expr->index)
        price.operations += is_math_function(expr) || expr->is(Op::div) || expr->is(Op::sqrt) ? 8 : 1;
      if (expr->has_reduction) price.operations = HUGE_VAL;
      const auto* read = expr->as<node::Read>();
      if (!read) continue;
      const auto found = positions.find(read->tensor.node().get());
      const Price* inner = found == positions.end() ? nullptr : &prices[found->second];
      price.is_constant &= inner ? inner->is_constant : read->tensor->as<Array>() != nullptr;
      std::size_t hash = std::hash<TenExpr>{}(read->tensor);
      for (const Expr& index : expr->operands) hash = mix(hash, index->index ? index->index->hash() : 0);
      if (!seen.insert(hash).second || estimate_points(expr->free_axes) * 4 < estimate_points(stage.axes)) continue;
      const bool merges =
          inner && (inner->operations == 0 || (uses.at(read->tensor) == 1 && inner->operations < HUGE_VAL));
      const Price part = merges ? *inner : Price{0, 1, {read->tensor.node().get()}};
      price.operations += part.operations;
      price.loads += part.loads;
      for (const TensorNode* source : part.sources) {
        if (price.sources.size() < 3 && std::ranges::count(price.sources, source) == 0) price.sources.push_back(source);
      }
    }
    positions.emplace(stage.tensor.node().get(), prices.size());
    prices.push_back(std::move(price));
  }
  return prices;
}

/// Whether to compute a stage again for each of several uses, rather than store it and load it for each.
bool is_cheaper_again(const Price& price, std::span<const Use> uses) {
  const auto is_in_place = [](const Use& use) { return reads_each_once(use) && !use.speculative; };
  if (!std::ranges::all_of(uses, is_in_place)) return false;
  const auto count = static_cast<double>(uses.size());
  const bool has_one_host = std::ranges::count(uses, uses[0].host, &Use::host) == std::ssize(uses);
  // Across hosts, each source is one more pass over memory.
  if (!has_one_host && price.sources.size() > 1) return false;
  constexpr double store = 3;
  return (count - 1) * (price.operations + price.loads) <= store + count;
}

/// A product that was a stage of its own must still be rounded before it is added, so it gets a form that does not
/// fuse.
Expr join_unfused(const Expr& old, std::vector<Expr> operands) {
  const bool adds = is_float(old.dtype()) && (old->is(Op::add) || old->is(Op::sub));
  for (std::size_t i = 0; adds && i < operands.size(); ++i) {
    if (operands[i]->is(Op::mul) && !old->operands[i]->is(Op::mul))
      operands[i] = fma(operands[i]->operands[0], operands[i]->operands[1], -0.0);
  }
  return with_operands(old, std::move(operands));
}

}  // namespace

std::optional<TenExpr> source_of_copy(const TenExpr& stage) {
  const auto* compute = stage->as<Compute>();
  const auto* read = compute && compute->bodies.size() == 1 ? compute->bodies[0]->as<node::Read>() : nullptr;
  const auto is_axis = [](const Expr& index, const Axis& axis) { return index->index == Index(axis->var); };
  const bool copies = read && read->tensor.shape() == stage.shape() && strides_of(read->tensor).empty() &&
                      std::ranges::equal(compute->bodies[0]->operands, compute->axes, is_axis);
  return copies ? std::optional(read->tensor) : std::nullopt;
}

std::vector<Definition> inline_producers(const Function& function, std::unordered_set<const TensorNode*> pinned,
                                         const Target& target) {
  std::vector<Definition> stages = definitions_of(function);
  for (Definition& stage : stages) {
    for (TenExpr& operand : stage.operands) {
      for (auto source = source_of_copy(operand);
           source && !pinned.contains(operand.node().get()) && !pinned.contains(source->node().get());
           source = source_of_copy(operand))
        operand = *source;
    }
  }
  // Inlining would drop or narrow a check, so both ends of a checked read stay.
  for (const TenExpr& output : function.outputs()) pinned.insert(output.node().get());
  for (const Definition& stage : stages) {
    if (stage.bodies.size() != 1) pinned.insert(stage.tensor.node().get());
    for (const TenExpr& operand : stage.operands) pinned.insert(operand.node().get());
    if (!stage.tensor->as<Compute>()) continue;
    for (const auto& [read, checked] : stage.tensor->as<Compute>()->safety.speculative) {
      if (!checked.empty()) pinned.insert({stage.tensor.node().get(), read->as<node::Read>()->tensor.node().get()});
    }
  }

  const std::vector<Price> prices = find_prices(stages, count_uses(function.graph()));
  std::vector<bool> joins;
  for (const Definition& stage : stages)
    joins.push_back(stage.tensor->as<Compute>() && joined_axis(*stage.tensor->as<Compute>()));
  const auto should_inline = [&](int position, std::span<const Use> uses) {
    const Definition& stage = stages[position];
    const auto has_room = [&](const Use& use) { return use.host->nodes + uses.size() <= largest_host; };
    if (pinned.contains(stage.tensor.node().get()) || !std::ranges::all_of(uses, has_room)) return false;
    if (uses.empty()) return true;
    if (only_moves_data(stage.bodies[0]))
      return !joins[position] ||
             (uses.size() == 1 && is_epilogue(stage, uses[0]) && only_moves_data(uses[0].host->definition->bodies[0]));
    if (uses.size() == 1 && is_widened_weight(stage, uses[0])) return true;
    const auto is_out_of_place = [&](const Use& use) {
      const Definition& host = *use.host->definition;
      // The parts of a concatenation are written in place, each by its own loops.
      return host.tensor->region() != stage.tensor->region() || joins[&host - stages.data()] ||
             (prices[position].is_constant && prices[position].loads > 0 && !prices[&host - stages.data()].is_constant);
    };
    if (std::ranges::any_of(uses, is_out_of_place)) return false;
    if (stage.bodies[0]->has_reduction) return uses.size() == 1 && is_epilogue(stage, uses[0]);
    return uses.size() == 1 ? reads_each_once(uses[0]) || runs_over_once(uses[0])
                            : is_cheaper_again(prices[position], uses);
  };
  const std::vector<bool> inlined =
      inline_stages(stages, should_inline, target.has_fma ? join_unfused : Join{with_operands});
  std::vector<Definition> kept;
  for (std::size_t position = 0; position < stages.size(); ++position) {
    if (!inlined[position]) kept.push_back(std::move(stages[position]));
  }
  return kept;
}

}  // namespace tenloom
