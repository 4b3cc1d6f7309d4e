// A batch norm after a convolution is a chain of operations with constants, one for each feature. The chain comes to
// one scale and one shift, and the scale goes into the weights.

#include <algorithm>
#include <cmath>

#include <tenloom/edsl/evaluate.hpp>

#include "edsl/graph.hpp"
#include "schedules/automatic/product.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/automatic/rewrites.hpp"

namespace tenloom {
namespace {

/// Scales beyond this, or below its reciprocal, could take a weight or a term out of range.
constexpr double largest_scale = 0x1p20;

/// `expr` is `scale` times a sum, plus `shift`. Both are in `f64`.
struct Affine {
  Expr expr;
  Expr scale;
  Expr shift;
};

bool is_constant_along(const Expr& expr, const Axis& feature) {
  return !expr->has_reduction && std::ranges::all_of(post_order({&expr, 1}), [&](const Expr& part) {
    if (const auto* axis = part->as<node::AxisValue>())
      return axis->axis.same_as(feature) || axis->axis->range.extent() == 1;
    if (const auto* size = part->as<node::SizeValue>()) return size->size.is_constant();
    return !part->as<node::Read>() || part->as<node::Read>()->tensor->as<Array>();
  });
}

/// Takes in `user`, the one user of `chain.expr`, if it only scales or shifts that.
std::optional<Affine> extend(const Affine& chain, const Expr& user, const Axis& feature) {
  if (!user->as<node::Operation>() || user.dtype() != chain.expr.dtype()) return std::nullopt;
  std::vector<Expr> others;
  for (const Expr& operand : user->operands) {
    if (operand.same_as(chain.expr)) continue;
    if (!is_constant_along(operand, feature)) return std::nullopt;
    others.push_back(cast(f64, operand));
  }
  if (others.empty()) return std::nullopt;
  const bool is_first = user->operands[0].same_as(chain.expr);
  const Expr& other = others[0];
  if (user->is(Op::add)) return Affine{user, chain.scale, chain.shift + other};
  if (user->is(Op::sub) && is_first) return Affine{user, chain.scale, chain.shift - other};
  if (user->is(Op::mul)) return Affine{user, chain.scale * other, chain.shift * other};
  if (user->is(Op::div) && is_first) return Affine{user, chain.scale / other, chain.shift / other};
  if (user->is(Op::fma) && others.size() == 2 && !user->operands[2].same_as(chain.expr))
    return Affine{user, chain.scale * other, chain.shift * other + others[1]};
  return std::nullopt;
}

Affine longest_chain_from(const Expr& reduction, const Expr& body, const Axis& feature) {
  std::unordered_map<const ExprNode*, std::vector<Expr>> users;
  for (const Expr& expr : post_order({&body, 1}, [](const Expr& part) { return part->has_reduction; })) {
    for (const Expr& operand : expr->operands) users[operand.node()].push_back(expr);
  }
  const auto only_user = [&](const Expr& expr) {
    return users[expr.node()].size() == 1 ? std::optional(users[expr.node()][0]) : std::nullopt;
  };
  Affine chain{users.at(reduction.node())[0], settle(1, f64), settle(0, f64)};
  for (std::optional<Expr> user; only_user(reduction) && (user = only_user(chain.expr));) {
    const std::optional<Affine> longer = extend(chain, *user, feature);
    if (!longer) break;
    chain = *longer;
  }
  return chain;
}

Array tabulate(const Expr& value, const Axis& feature) {
  AxisValues values;
  for (const Axis& axis : value->free_axes) {
    if (!axis.same_as(feature)) values.emplace_back(axis, DimExpr(0));
  }
  return evaluate(Function("table", {}, {make_compute("table", {feature}, {substitute(value, values)})}), {})[0];
}

/// Nothing, if the largest of some run of weights would leave the normal range.
std::optional<Array> scaled_along(const Array& weights, int dimension, std::span<const double> scales) {
  std::int64_t inner = 1;
  for (const std::int64_t extent : weights.shape().subspan(dimension + 1)) inner *= extent;
  Array scaled = Array::uninitialized(f32, {weights.shape().begin(), weights.shape().end()});
  const std::span<const float> from = weights.values<float>();
  const std::span<float> to = scaled.mutable_values<float>();
  for (std::int64_t start = 0; start < weights.size();) {
    for (const double scale : scales) {
      float largest = 0;
      for (const std::int64_t end = start + inner; start < end; ++start) {
        largest = std::max(largest, std::abs(from[start]));
        to[start] = static_cast<float>(from[start] * scale);
      }
      if (std::isnormal(largest) && !std::isnormal(static_cast<float>(largest * scale))) return std::nullopt;
    }
  }
  return scaled;
}

}  // namespace

TenExpr fold_scales(const TenExpr& stage) {
  const Compute& compute = *stage->as<Compute>();
  const std::optional<Product> product = match_product(compute);
  if (!product || product->reduction.dtype() != f32 || !compute.safety.conditions.empty() || has_checks(compute))
    return stage;
  const int side = product->sides[0].is_constant() ? 0 : 1;
  const auto& [factor, run, group] = product->sides[side];
  const auto* read = factor->as<node::Read>();
  if (!read || !read->tensor->as<Array>() || run.size() != 1) return stage;
  const Axis& feature = run[0];
  const auto dimension = static_cast<int>(
      std::ranges::find(factor->operands, Index(feature->var), [](const Expr& index) { return index->index; }) -
      factor->operands.begin());
  if (dimension == read->tensor.rank() || read->tensor.shape()[dimension] != feature.extent()) return stage;

  const Affine chain = longest_chain_from(product->reduction, compute.bodies[0], feature);
  if (!contains(chain.scale->free_axes, feature) || !can_stand_alone(compute, chain.expr)) return stage;
  const Array scales = tabulate(chain.scale, feature);
  const Array shifts = tabulate(cast(f32, chain.shift), feature);
  const auto is_tame = [](double scale) {
    return std::abs(scale) <= largest_scale && std::abs(scale) >= 1 / largest_scale;
  };
  if (!std::ranges::all_of(scales.values<double>(), is_tame) ||
      !std::ranges::all_of(shifts.values<float>(), [](float shift) { return std::isfinite(shift); }))
    return stage;

  const std::optional<Array> scaled = scaled_along(*read->tensor->as<Array>(), dimension, scales.values<double>());
  if (!scaled) return stage;
  const TenExpr weights = make_constant(read->tensor.name(), *scaled);
  const Expr folded =
      sum(product->sides[1 - side].factor * weights(factor->operands), product->reduction->as<node::Reduce>()->axes) +
      make_constant(stage.name() + "_shift", shifts)(feature);
  const auto replace = [&](const Expr& expr, std::vector<Expr> operands) {
    return expr.same_as(chain.expr) ? folded : with_operands(expr, std::move(operands));
  };
  return with_bodies(stage, transform(compute.bodies, replace, [](const Expr& expr) { return expr->has_reduction; }));
}

}  // namespace tenloom
