#include "codegen/lowering/intent.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "edsl/traverse.hpp"

namespace tenloom::loops {
namespace {

bool has_index(const Expr& expr) { return expr->index.has_value(); }

bool is_about_indices(const Expr& condition) {
  return std::ranges::all_of(post_order({&condition, 1}, is_connective),
                             [](const Expr& part) { return is_connective(part) || cases_of(part, true).exact; });
}

/// The reads among which `value` chooses, if it only chooses among plain reads and constants.
std::optional<std::vector<Expr>> moved_reads(const Expr& value) {
  std::vector<Expr> reads;
  std::vector<Expr> pending = {value};
  std::unordered_set<const ExprNode*> seen;
  while (!pending.empty()) {
    const Expr part = pending.back();
    pending.pop_back();
    if (!seen.insert(part.node()).second || part->as<node::Constant>()) continue;
    if (part->is(Op::select) && is_about_indices(part->operands[0]))
      pending.insert(pending.end(), part->operands.begin() + 1, part->operands.end());
    else if (part->as<node::Read>() && std::ranges::all_of(part->operands, has_index))
      reads.push_back(part);
    else
      return std::nullopt;
  }
  return reads;
}

}  // namespace

void Intent::for_each_index(const std::function<void(Index&)>& visit) {
  for (Sweep& axis : region) {
    visit(axis.range.begin);
    visit(axis.range.end);
  }
  std::ranges::for_each(destination.indices, visit);
  for (auto& [node, access] : reads) std::ranges::for_each(access.indices, visit);
}

bool is_connective(const Expr& expr) {
  const std::array connectives = {Op::logical_and, Op::logical_or, Op::logical_not,
                                  Op::bit_and,     Op::bit_or,     Op::bit_not};
  return expr.dtype() == boolean && std::ranges::any_of(connectives, [&](Op op) { return expr->is(op); });
}

std::shared_ptr<const Intent> intent_of(Context& context, int id, const Box& region, int component,
                                        const std::function<Access(std::vector<Index>)>& destination) {
  if (!context.states_intents) return nullptr;
  const Expr value =
      context.whole_values.contains(id) ? context.whole_values.at(id) : context.definitions[id].bodies[component];
  const std::optional<std::vector<Expr>> reads = moved_reads(value);
  if (!reads) return nullptr;
  Intent intent{.value = value};
  std::vector<Index> point;
  for (const Axis& axis : context.definitions[id].axes) {
    intent.region.push_back({axis->var, region[point.size()]});
    point.emplace_back(axis->var);
  }
  intent.destination = destination(point);
  for (const Expr& read : *reads) {
    std::vector<Index> indices;
    for (const Expr& index : read->operands) indices.push_back(*index->index);
    const TenExpr& tensor = read->as<node::Read>()->tensor;
    intent.reads.emplace(read.node(), context.home_of(tensor).at(tensor.component(), std::move(indices)));
  }
  // The builder writes no loop of one iteration, so its variable must go.
  intent.for_each_index([&](Index& index) { index = context.builder.facts().simplify(index); });
  return std::make_shared<const Intent>(std::move(intent));
}

}  // namespace tenloom::loops
