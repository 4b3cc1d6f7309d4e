// Axes, and the facts that each expression node keeps about itself.

#include <tenloom/edsl/expr.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include <tenloom/runtime/error.hpp>

#include "edsl/index/facts.hpp"
#include "edsl/nodes.hpp"
#include "edsl/share.hpp"

namespace tenloom {
namespace {

/// Index arithmetic is exact and `i64` arithmetic wraps, so an expression has a normal form only while it stays well
/// inside 64 bits. In judging that, a size that is known only at the call counts as this much; what that leaves in
/// doubt is settled by overflow_condition.
constexpr double unknown_size = 0x1p31;
constexpr double largest_magnitude = 0x1p61;
/// A larger normal form costs more than it tells.
constexpr int most_atoms = 64;
constexpr int most_atoms_in_size = 4096;

struct NormalForm {
  Index index;
  double magnitude;
};

NormalForm form_of_size(const Index& size) {
  return {size, size.is_constant() ? std::abs(static_cast<double>(size.constant())) : unknown_size};
}

std::optional<NormalForm> form_of_product(const NormalForm& a, const NormalForm& b) {
  if (a.index.varies() && b.index.varies()) return std::nullopt;
  const bool scales = a.index.is_constant() || b.index.is_constant();
  if (a.magnitude * b.magnitude > (scales ? largest_magnitude : 64 * unknown_size * unknown_size)) return std::nullopt;
  return NormalForm{a.index * b.index, scales ? a.magnitude * b.magnitude : std::max(a.magnitude, b.magnitude)};
}

std::optional<NormalForm> form_of_operation(Op op, const NormalForm& a, const NormalForm& b) {
  const std::int64_t constant = b.index.as_constant().value_or(-1);
  const bool is_shift = constant >= 0 && constant < 61;
  switch (op) {
    case Op::neg: return NormalForm{-a.index, a.magnitude};
    case Op::add: return NormalForm{a.index + b.index, a.magnitude + b.magnitude};
    case Op::sub: return NormalForm{a.index - b.index, a.magnitude + b.magnitude};
    case Op::mul: return form_of_product(a, b);
    case Op::div: return NormalForm{a.index / b.index, a.magnitude};
    case Op::mod: return NormalForm{a.index % b.index, b.magnitude};
    case Op::min: return NormalForm{min(a.index, b.index), std::max(a.magnitude, b.magnitude)};
    case Op::max: return NormalForm{max(a.index, b.index), std::max(a.magnitude, b.magnitude)};
    case Op::shift_left: return is_shift ? form_of_product(a, form_of_size(1LL << constant)) : std::nullopt;
    case Op::shift_right: return is_shift ? form_of_operation(Op::div, a, form_of_size(1LL << constant)) : std::nullopt;
    case Op::bit_and:
      if (constant < 0 || !std::has_single_bit(constant + 1ULL)) return std::nullopt;
      return form_of_operation(Op::mod, a, form_of_size(constant + 1));
    default: return std::nullopt;
  }
}

std::optional<NormalForm> form_of(const ExprNode& expr) {
  if (expr.type != i64) return std::nullopt;
  if (const auto* constant = expr.as<node::Constant>()) return form_of_size(constant->value.as<std::int64_t>());
  if (const auto* size = expr.as<node::SizeValue>()) return form_of_size(size->size);
  if (const auto* value = expr.as<node::AxisValue>()) {
    const auto& [begin, end] = value->axis->range;
    return NormalForm{value->axis->var, std::max({1.0, form_of_size(begin).magnitude, form_of_size(end).magnitude})};
  }
  const auto* operation = expr.as<node::Operation>();
  if (!operation ||
      !std::ranges::all_of(expr.operands, [](const Expr& operand) { return operand->index.has_value(); })) {
    return std::nullopt;
  }
  const Expr& a = expr.operands.front();
  const Expr& b = expr.operands.back();
  return form_of_operation(operation->op, {*a->index, a->magnitude}, {*b->index, b->magnitude});
}

void find_normal_form(ExprNode& expr) {
  std::optional<NormalForm> form = form_of(expr);
  if (!form) return;
  // The text of a size must come back as that size, however the operators that made it have spelt it.
  const bool is_size = !form->index.varies();
  if (is_size && form->magnitude > unknown_size) {
    const auto [least, most] = Facts().interval(form->index);
    form->magnitude =
        std::min(form->magnitude, std::max(std::abs(static_cast<double>(least)), std::abs(static_cast<double>(most))));
  }
  if (form->magnitude > largest_magnitude) return;
  int atoms = 0;
  for_each_atom(form->index, [&](const Atom&) { ++atoms; });
  if (atoms > (is_size ? most_atoms_in_size : most_atoms) && !expr.operands.empty()) return;
  expr.index = std::move(form->index);
  expr.magnitude = form->magnitude;
}

/// `u8(3)` is a constant, so that each constant has one form, and the text has a way to write it.
std::optional<Scalar> cast_of_whole_constant(const ExprNode& expr) {
  if (!expr.is(Op::cast)) return std::nullopt;
  const Expr& operand = expr.operands[0];
  if (operand->index && operand->index->is_constant()) return Scalar::of(expr.type, operand->index->constant());
  const auto* constant = operand->as<node::Constant>();
  if (!constant || is_float(operand.dtype())) return std::nullopt;
  return is_signed(operand.dtype()) ? Scalar::of(expr.type, constant->value.as<std::int64_t>())
                                    : Scalar::of(expr.type, constant->value.bits);
}

void find_free_axes(ExprNode& expr) {
  if (const auto* value = expr.as<node::AxisValue>()) expr.free_axes = {value->axis};
  const auto* reduce = expr.as<node::Reduce>();
  std::size_t most = 0;
  for (const Expr& operand : expr.operands) most += operand->free_axes.size();
  expr.free_axes.reserve(std::min<std::size_t>(most, 8));
  for (const Expr& operand : expr.operands) {
    for (const Axis& axis : operand->free_axes) {
      if (!contains(expr.free_axes, axis) && !(reduce && contains(reduce->axes, axis))) expr.free_axes.push_back(axis);
    }
  }
}

Expr to_expr(const Atom& atom, std::span<const Axis> axes) {
  if (!atom.varies()) return DimExpr(Index(atom));
  if (atom.kind() == Atom::Kind::variable)
    return *std::ranges::find(axes, atom, [](const Axis& axis) { return axis->var; });
  const Op op = std::array{Op::mul, Op::div, Op::mod, Op::min, Op::max}[static_cast<int>(atom.kind()) - 1];
  Expr result = to_expr(atom.operands()[0], axes);
  for (const Index& operand : atom.operands().subspan(1)) result = apply(op, {result, to_expr(operand, axes)});
  return result;
}

}  // namespace

const std::string& Axis::name() const { return node_->var.name(); }
DimExpr Axis::extent() const { return DimExpr(node_->range.extent()); }

Axis make_axis(std::string name, Range range, bool reduces) {
  return Axis(std::make_shared<const AxisNode>(AxisNode{Var(std::move(name)), std::move(range), reduces}));
}

Axis reduce_axis(const std::string& name, const DimExpr& extent) { return reduce_axis(name, 0, extent); }

Axis reduce_axis(const std::string& name, const DimExpr& begin, const DimExpr& end) {
  if ((end - begin).as_constant().value_or(0) < 0) {
    throw Error(
        fmt::format("axis {} runs from {} to {}, which is a negative extent", name, to_string(begin), to_string(end)));
  }
  return make_axis(name, {begin.index(), end.index()}, true);
}

bool contains(std::span<const Axis> axes, const Axis& axis) {
  return std::ranges::any_of(axes, [&](const Axis& other) { return other.same_as(axis); });
}

std::vector<Index> extents_of(std::span<const Axis> axes) {
  std::vector<Index> extents;
  for (const Axis& axis : axes) extents.push_back(axis->range.extent());
  return extents;
}

Expr::Expr(const Axis& axis) : Expr(make_expr(i64, node::AxisValue{axis})) {}

Expr::Expr(const DimExpr& size)
    : Expr(size.as_constant() ? make_constant(Scalar::of(i64, size.index().constant()))
                              : make_expr(i64, node::SizeValue{size.index()})) {}

DType Expr::dtype() const { return node_->type; }

Expr make_expr(DType type, ExprNode::Kind kind, std::vector<Expr> operands) {
  ExprNode expr{.type = type, .kind = std::move(kind), .operands = std::move(operands)};
  if (const std::optional<Scalar> value = cast_of_whole_constant(expr)) return make_constant(*value);
  find_normal_form(expr);
  find_free_axes(expr);
  expr.is_weak = expr.as<node::Literal>() || (expr.as<node::Operation>() && expr.operands.back()->is_weak);
  expr.has_reduction = expr.as<node::Reduce>() != nullptr;
  expr.has_check = expr.as<node::Check>() != nullptr;
  expr.has_half = is_half(type);
  expr.is_in_region = expr.as<node::Read>() && expr.as<node::Read>()->tensor->region() != 0;
  for (const Expr& operand : expr.operands) {
    expr.has_half |= operand->has_half;
    expr.is_in_region |= operand->is_in_region;
    expr.has_reduction |= operand->has_reduction;
    expr.has_check |= operand->has_check;
  }
  return Expr(share(std::move(expr)));
}

Expr make_constant(const Scalar& value) { return make_expr(value.type, node::Constant{value}); }

Expr to_expr(const Index& index, std::span<const Axis> axes) {
  std::optional<Expr> total;
  Index size = index.constant();
  for (const auto& [atom, scale] : index.terms()) {
    if (!atom.varies()) {
      size.add(atom, scale);
      continue;
    }
    const std::int64_t factor = total ? std::abs(scale) : scale;
    const Expr term = factor == 1 ? to_expr(atom, axes) : to_expr(atom, axes) * factor;
    total = !total ? term : scale > 0 ? *total + term : *total - term;
  }
  if (!total) return DimExpr(size);
  if (size == 0) return *total;
  return size.is_constant() && size.constant() < 0 ? *total - DimExpr(-size) : *total + DimExpr(size);
}

}  // namespace tenloom
