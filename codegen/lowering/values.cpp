#include "codegen/lowering/values.hpp"

#include <algorithm>
#include <utility>

#include "codegen/lowering/halves.hpp"
#include "codegen/walk.hpp"
#include "edsl/traverse.hpp"
#include "schedules/patterns.hpp"

namespace tenloom::loops {

std::vector<Value> ValueLowering::lower(std::span<const Expr> roots, const Expr& used) {
  const Uses uses = checks_ ? find_uses(roots, used, leads_to_check) : Uses();
  std::vector<Value> results = evaluate(roots, uses);
  if (uses.empty()) return results;
  for (const Expr& expr :
       post_order(roots, [](const Expr& part) { return part->has_check && !part->as<node::Reduce>(); })) {
    const auto* check = expr->as<node::Check>();
    if (!check) continue;
    // The conditions are evaluated for their value alone: their own checks are among those of the roots.
    checks_ = false;
    const Value is_used = lower({&uses.at(expr.node()), 1})[0];
    checks_ = true;
    const int site = context_.fault_site(check->message);
    const Value is_outside = builder_.apply(Op::logical_not, {is_inside(expr->operands[1], check->extent)});
    builder_.fault(builder_.apply(Op::logical_and, {is_used, is_outside}), site, value_of(expr->operands[1]));
  }
  return results;
}

std::vector<Value> ValueLowering::combine(const Reducer& reducer, std::vector<Value> operands) {
  ValueLowering inner(context_, {});
  inner.operands_ = std::move(operands);
  return inner.lower(reducer.combine);
}

std::vector<Value> ValueLowering::evaluate(std::span<const Expr> roots, const Uses& uses) {
  const auto is_pending = [&](const Expr& expr) { return !expr->index && !values_.contains(expr.node()); };
  for (const Expr& expr : post_order(roots, [&](const Expr& part) {
         return is_pending(part) && !part->as<node::Reduce>() && !is_repair(part);
       })) {
    if (!is_pending(expr) || tuples_.contains(expr.node())) continue;
    if (!expr->as<node::Reduce>())
      values_.emplace(expr.node(), is_repair(expr) ? repair(expr) : evaluate(expr));
    else
      bind(expr, reduce(expr, uses.contains(expr.node()) ? uses.at(expr.node()) : Expr(true)));
  }
  std::vector<Value> results;
  for (const Expr& root : roots) results.push_back(value_of(root));
  return results;
}

Value ValueLowering::value_of(const Expr& expr) {
  return expr->index ? builder_.index(point_(*expr->index)) : values_.at(expr.node());
}

Value ValueLowering::evaluate(const Expr& expr) {
  return match(
      expr->kind,
      [&](const node::Constant& constant) {
        if (!is_half(expr.dtype())) return builder_.constant(constant.value);
        const auto number = constant.value.as<double>();
        return builder_.constant({u16}, expr.dtype() == f16 ? std::bit_cast<std::uint16_t>(Float16(number))
                                                            : std::bit_cast<std::uint16_t>(BFloat16(number)));
      },
      [&](const node::AxisValue& value) { return builder_.index(point_(value.axis->var)); },
      [&](const node::SizeValue& value) { return builder_.index(value.size); },
      [&](const node::Operation& operation) { return this->operation(expr, operation.op); },
      [&](const node::Read&) { return read(expr); },
      [&](const node::Component& component) { return tuples_.at(expr->operands[0].node())[component.position]; },
      [&](const node::Operand& operand) { return operands_[operand.position]; },
      [&](const auto& /*check*/) { return value_of(expr->operands[0]); });
}

Value ValueLowering::operation(const Expr& expr, Op op) {
  if (info(op).op_class == OpClass::comparison && expr->operands[0]->index && expr->operands[1]->index) {
    Value any = builder_.constant({boolean}, false);
    for (Conjunction& conditions : cases_of(expr, true).cases) {
      for (Index& condition : conditions) condition = point_(condition);
      any = builder_.apply(Op::logical_or, {any, builder_.test_all(conditions)});
    }
    return any;
  }
  std::vector<Value> operands;
  for (const Expr& operand : expr->operands) operands.push_back(value_of(operand));
  if (op == Op::cast && is_half(expr.dtype())) return round_to_half(builder_, operands[0], expr.dtype());
  if (const DType from = expr->operands[0].dtype(); op == Op::cast && is_half(from))
    return widen_half(builder_, operands[0], from);
  if (info(op).op_class == OpClass::conversion) return builder_.convert(op, held_as(expr.dtype()), operands[0]);
  return builder_.apply(op, std::move(operands));
}

Value ValueLowering::is_inside(const Expr& index, const Index& extent) {
  if (index->index) {
    const Index at = point_(*index->index);
    return builder_.test_all(std::array{at, extent - 1 - at}, true);
  }
  const auto as_unsigned = [&](Value value) { return builder_.convert(Op::cast, u64, value); };
  return builder_.apply(Op::less, {as_unsigned(value_of(index)), as_unsigned(builder_.index(extent))});
}

Value ValueLowering::read(const Expr& expr) {
  const auto& [tensor, speculative] = *expr->as<node::Read>();
  std::vector<Index> indices;
  Value mask = builder_.constant({boolean}, true);
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const Expr& index = expr->operands[axis];
    const Value inside = speculative ? is_inside(index, tensor.shape()[axis].index()) : mask;
    mask = builder_.apply(Op::logical_and, {mask, inside});
    // An index from data could be anything, and even an address that is never used must not overflow.
    indices.push_back(
        index->index ? point_(*index->index)
                     : builder_.let("at", builder_.apply(Op::select, {inside, value_of(index), builder_.index(0)})));
  }
  Access access = context_.home_of(tensor).at(tensor.component(), std::move(indices));
  access.mask = mask;
  return builder_.load(std::move(access), {held_as(expr.dtype())});
}

Value ValueLowering::repair(const Expr& expr) {
  const std::vector<Value> usual = evaluate(std::span(expr->operands).first(2), {});
  const Access result{make_buffer({"repaired", usual[1].type.element, Storage::variable})};
  builder_.allocate(result.buffer);
  builder_.store(result, usual[1]);
  builder_.branch(builder_.any_lane(builder_.apply(Op::logical_not, {usual[0]})), [&] {
    const Value careful = ValueLowering(context_, point_).lower(std::span(expr->operands).last(1))[0];
    builder_.store(result, builder_.apply(Op::select, {usual[0], usual[1], careful}));
  });
  return builder_.load(result, usual[1].type);
}

std::vector<Value> ValueLowering::reduce(const Expr& expr, const Expr& used) {
  const node::Reduce& reduction = *expr->as<node::Reduce>();
  std::vector<Access> accumulators;
  for (const Value identity : ValueLowering(context_, {}).lower(reduction.reducer->identities)) {
    accumulators.push_back({make_buffer({"total", identity.type.element, Storage::variable})});
    builder_.allocate(accumulators.back().buffer);
    builder_.store(accumulators.back(), identity);
  }
  const auto load_all = [&] {
    std::vector<Value> values;
    for (const Expr& identity : reduction.reducer->identities)
      values.push_back(builder_.load(accumulators[values.size()], {identity.dtype()}));
    return values;
  };

  ValueLowering inner(context_, point_);
  inner.checks_ = checks_;
  const std::function<void(std::size_t)> open = [&](std::size_t depth) {
    if (depth < reduction.axes.size()) {
      const Axis& axis = reduction.axes[depth];
      const Var var(axis.name());
      inner.point_.values[axis->var] = var;
      return builder_.loop({.var = var, .range = axis->range, .reduces = true}, [&] { open(depth + 1); });
    }
    const std::vector<Value> values = inner.lower(expr->operands, used);
    std::vector<Value> operands = load_all();
    operands.insert(operands.end(), values.begin(), values.end());
    const std::vector<Value> next = combine(*reduction.reducer, std::move(operands));
    for (std::size_t i = 0; i < next.size(); ++i) builder_.store(accumulators[i], next[i]);
  };
  open(0);
  return load_all();
}

}  // namespace tenloom::loops
