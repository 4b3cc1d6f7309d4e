#include <algorithm>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/automatic/rewrites.hpp"
#include "schedules/inline.hpp"
#include "schedules/patterns.hpp"
#include "schedules/plan.hpp"

namespace tenloom {
namespace {

/// Past this many operations in one loop body, code generation slows by more than the saved pass over memory is worth.
constexpr std::size_t largest_host = 400;

/// Whether an expression only picks among elements and constants, by their indices.
bool only_moves_data(const Expr& body) {
  const auto is_leaf = [](const Expr& expr) { return expr->index || expr->as<node::Constant>(); };
  return std::ranges::all_of(post_order({&body, 1}, std::not_fn(is_leaf)), [&](const Expr& expr) {
    const auto* operation = expr->as<node::Operation>();
    if (!operation || is_leaf(expr))
      return is_leaf(expr) || (expr->as<node::Read>() && std::ranges::all_of(expr->operands, is_leaf));
    const OpClass op_class = info(operation->op).op_class;
    return op_class == OpClass::selection || op_class == OpClass::logical ||
           (op_class == OpClass::comparison && std::ranges::all_of(expr->operands, is_leaf));
  });
}

/// Whether no two iterations round the use read the same element, as far as is plain to see.
bool reads_each_once(const Use& use) {
  return std::ranges::all_of(use.loops, [&](const Axis& loop) {
    return loop->range.extent() == 1 || std::ranges::any_of(use.indices, [&](const Expr& index) {
             return index->index && index->free_axes.size() == 1 && index->index->scale_of(loop->var) != 0;
           });
  });
}

bool is_plain_copy(const TenExpr& tensor) {
  const auto* compute = tensor->as<Compute>();
  const auto* read = compute && compute->bodies.size() == 1 ? compute->bodies[0]->as<node::Read>() : nullptr;
  const auto is_axis = [](const Expr& index, const Axis& axis) { return index->index == Index(axis->var); };
  return read && read->tensor.shape() == tensor.shape() && strides_of(read->tensor).empty() &&
         std::ranges::equal(compute->bodies[0]->operands, compute->axes, is_axis);
}

/// Whether the host has no reduction yet, and takes a box of the stage with its axes in order.
bool is_epilogue(const Definition& stage, const Use& use) {
  const Definition& host = *use.host->definition;
  const auto is_same_point = [](const Expr& index, const Axis& axis) {
    return index->index &&
           (!(*index->index - axis->var).varies() || (axis->range.extent() == 1 && !index->index->varies()));
  };
  // A part of a running reduction would be worked out from the start for each element.
  const auto runs = [&](const Axis& axis) { return match_prefix(*main_reduction(stage.bodies), axis).has_value(); };
  if (stage.tensor.shape() != host.tensor.shape() && std::ranges::any_of(stage.axes, runs)) return false;
  return !use.host->has_reduction && !use.speculative && std::ranges::equal(use.indices, host.axes, is_same_point);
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

std::vector<Definition> inline_producers(const Function& function, std::unordered_set<const TensorNode*> pinned,
                                         const Target& target) {
  std::vector<Definition> stages = definitions_of(function);
  for (Definition& stage : stages) {
    for (TenExpr& operand : stage.operands) {
      while (is_plain_copy(operand) && !pinned.contains(operand.node().get()) &&
             !pinned.contains(producers_of(*operand.node())[0].node().get()))
        operand = producers_of(*operand.node())[0];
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

  const auto should_inline = [&](int position, std::span<const Use> uses) {
    const Definition& stage = stages[position];
    const auto has_room = [&](const Use& use) { return use.host->nodes + uses.size() <= largest_host; };
    if (pinned.contains(stage.tensor.node().get()) || !std::ranges::all_of(uses, has_room)) return false;
    if (only_moves_data(stage.bodies[0])) return true;
    if (uses.size() != 1) return uses.empty();
    if (uses[0].host->definition->tensor->region() != stage.tensor->region()) return false;
    return stage.bodies[0]->has_reduction ? is_epilogue(stage, uses[0]) : reads_each_once(uses[0]);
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
