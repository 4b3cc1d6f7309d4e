// The tile multiplies integers as pairs of 16 bits, two terms of a sum in one step. Each factor's tensor is paired
// along one axis of the sum, and the product is then one of 32-bit elements like any other.

#include <algorithm>
#include <utility>

#include "edsl/graph.hpp"
#include "schedules/automatic/contraction.hpp"
#include "schedules/automatic/plain_loops.hpp"
#include "schedules/patterns.hpp"
#include "schedules/rewrite.hpp"

namespace tenloom {
namespace {

/// Pairing is a pass over each factor, which fewer uses of each element would not repay.
constexpr double fewest_uses = 4;

/// A factor that is an element of at most 16 bits, or 0 where a guard fails.
struct Narrow {
  Expr read;
  std::optional<Expr> guard;

  /// The dimension whose index is `axis`, if the factor has that axis nowhere else.
  std::optional<int> dimension_of(const Axis& axis) const {
    const auto has_it = [&](const Expr& part) { return contains(part->free_axes, axis); };
    const auto found = std::ranges::find_if(read->operands, has_it);
    if (std::ranges::count_if(read->operands, has_it) != 1 || (*found)->index != Index(axis->var) ||
        axis->range.begin != 0 || (guard && has_it(*guard)))
      return std::nullopt;
    return static_cast<int>(found - read->operands.begin());
  }
};

std::optional<Narrow> match_narrow(Expr factor) {
  std::optional<Expr> guard;
  while (!factor->as<node::Read>()) {
    const auto* otherwise = factor->is(Op::select) && !guard ? factor->operands[2]->as<node::Constant>() : nullptr;
    const bool is_guard = otherwise && otherwise->value.bits == 0;
    if (!is_guard && !(factor->is(Op::cast) && factor.dtype() == i32)) return std::nullopt;
    if (is_guard) guard = factor->operands[0];
    factor = Expr(factor->operands[is_guard ? 1 : 0]);
  }
  const DType type = factor.dtype();
  return type == i8 || type == u8 || type == i16 ? std::optional(Narrow{factor, guard}) : std::nullopt;
}

Array pair_constant(const Array& source, int dimension, std::int64_t count) {
  std::vector<std::int64_t> shape(source.shape().begin(), source.shape().end());
  const std::int64_t extent = std::exchange(shape[dimension], (count + 1) / 2);
  std::int64_t inner = 1;
  for (const std::int64_t later : std::span(shape).subspan(dimension + 1)) inner *= later;
  Array paired(i32, shape);
  const auto fill = [&]<class T>(T) {
    const std::span<const T> from = source.values<T>();
    const std::span<std::int32_t> to = paired.mutable_values<std::int32_t>();
    for (std::int64_t outer = 0; outer * extent * inner < std::ssize(from); ++outer) {
      for (std::int64_t k = 0; k < std::min(count, extent); ++k) {
        for (std::int64_t i = 0; i < inner; ++i) {
          const std::uint32_t half = static_cast<std::uint16_t>(std::int16_t{from[(outer * extent + k) * inner + i]});
          to[(outer * shape[dimension] + k / 2) * inner + i] |= static_cast<std::int32_t>(half << (k % 2 * 16));
        }
      }
    }
  };
  source.dtype() == i8 ? fill(std::int8_t{}) : source.dtype() == u8 ? fill(std::uint8_t{}) : fill(std::int16_t{});
  return paired;
}

/// The first `count` indices of a dimension, in pairs. An odd one out is paired with 0.
TenExpr pair_tensor(const Compute& reader, const TenExpr& source, int dimension, const DimExpr& count) {
  const std::string name = source.name() + "_pairs";
  if (source->as<Array>() && count.as_constant())
    return make_constant(name, pair_constant(*source->as<Array>(), dimension, *count.as_constant()));
  std::vector<DimExpr> shape(source.shape().begin(), source.shape().end());
  shape[dimension] = (count + 1) / 2;
  const std::vector<Axis> axes = make_axes(shape);
  const auto element = [&](int offset) {
    std::vector<Expr> place(axes.begin(), axes.end());
    place[dimension] = 2 * place[dimension] + offset;
    const Expr value = cast(i32, source(place));
    return offset == 0 || count % 2 == 0 ? value : select(place[dimension] < count, value, 0);
  };
  return derive_stage(reader, name, axes, {(element(0) & 0xffff) | (element(1) << 16)});
}

}  // namespace

TenExpr with_integers_paired(const TenExpr& stage, Recipe& recipe) {
  const Compute& compute = *stage->as<Compute>();
  const std::optional<Expr> reduction = main_reduction(compute.bodies);
  if (!reduction || reduction->dtype() != i32 || has_checks(compute) || !(*reduction)->operands[0]->is(Op::mul) ||
      (*reduction)->as<node::Reduce>()->reducer->kind != Reducer::Kind::sum || !can_stand_alone(compute, *reduction))
    return stage;
  const Expr& term = (*reduction)->operands[0];
  const std::array factors = {match_narrow(term->operands[0]), match_narrow(term->operands[1])};
  const auto is_used_enough = [&](const std::optional<Narrow>& factor) {
    return factor && estimate_points(term->free_axes) >= fewest_uses * estimate_points(factor->read->free_axes);
  };
  if (!std::ranges::all_of(factors, is_used_enough)) return stage;

  std::vector<Axis> depth = (*reduction)->as<node::Reduce>()->axes;
  const auto length = [&](const Axis& axis) {
    return factors[0]->dimension_of(axis) && factors[1]->dimension_of(axis) ? estimate(axis->range.extent()) : 0;
  };
  const auto along = std::ranges::max_element(depth, {}, length);
  if (along == depth.end() || length(*along) < 2) return stage;
  const Axis single = std::exchange(*along, reduce_axis(along->name(), (along->extent() + 1) / 2));

  std::vector<TenExpr> tensors;
  std::vector<Expr> pairs;
  for (const std::optional<Narrow>& factor : factors) {
    const int dimension = *factor->dimension_of(single);
    std::vector<Expr> place = factor->read->operands;
    place[dimension] = *along;
    const Expr pair = tensors.emplace_back(
        pair_tensor(compute, factor->read->as<node::Read>()->tensor, dimension, single.extent()))(place);
    pairs.push_back(factor->guard ? select(*factor->guard, pair, 0) : pair);
  }
  const Expr total = sum(multiply_factors(pairs[0], pairs[1]), depth);
  TenExpr paired = with_total(stage, *reduction, total);
  if (!match_product(*paired->as<Compute>())) return stage;
  for (const TenExpr& tensor : tensors) {
    if (tensor->as<Compute>()) plan_plain_loops(tensor, recipe);
  }
  return paired;
}

}  // namespace tenloom
