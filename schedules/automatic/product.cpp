#include "schedules/automatic/product.hpp"

#include <algorithm>

#include "schedules/automatic/recipe.hpp"
#include "schedules/patterns.hpp"

namespace tenloom {
namespace {

/// Up to this many multiply-adds, plain loops are done before the tile has started.
constexpr double largest_plain_product = 512;

/// The size of the groups, if `factor` depends on `axis` only through `axis / size` and the size divides its extent.
std::optional<std::int64_t> group_size(const Expr& factor, const Axis& axis) {
  std::optional<Atom> quotient;
  for (const Expr& part : post_order({&factor, 1}, [](const Expr& expr) { return !expr->index; })) {
    if (!part->index) continue;
    for_each_atom(*part->index, [&](const Atom& atom) {
      if (!quotient && atom.kind() == Atom::Kind::div && atom.operands()[0] == axis->var) quotient = atom;
    });
    if (mentions(quotient ? substitute(*part->index, *quotient, 0) : *part->index, axis->var)) return std::nullopt;
  }
  if (!quotient || axis->range.extent() % quotient->operands()[1] != 0) return std::nullopt;
  return quotient->operands()[1].as_constant();
}

/// The longest run of axes that `factor` depends on and `other` does not; of equals, the last. One that ends the
/// result and fills a tile is long enough.
Product::Side longest_run(std::span<const Axis> axes, const Expr& factor, const Expr& other) {
  Product::Side best{factor};
  Product::Side current{factor};
  for (const Axis& axis : axes) {
    const bool is_own = contains(factor->free_axes, axis);
    const bool is_shared = contains(other->free_axes, axis);
    const std::optional<std::int64_t> group = is_own && is_shared ? group_size(other, axis) : std::nullopt;
    if (!is_own || is_shared || current.group > 0) current = {factor};
    if (is_own && (!is_shared || group)) current.run.push_back(axis);
    current.group = group.value_or(0);
    const double enough = std::min(estimate(best.extent()), axis.same_as(axes.back()) ? 16 : HUGE_VAL);
    if (!current.run.empty() && estimate(current.extent()) >= enough) best = current;
  }
  return best;
}

/// A product of any number of factors as one of two: each joins whichever of the two largest it shares more axes with.
std::pair<Expr, Expr> two_factors(const Expr& a, const Expr& b) {
  constexpr std::size_t most_factors = 8;
  std::vector<Expr> factors = {a, b};
  for (std::size_t i = 0; i < factors.size() && factors.size() < most_factors;) {
    if (!factors[i]->is(Op::mul)) {
      ++i;
      continue;
    }
    const Expr both = factors[i];
    factors[i] = both->operands[0];
    factors.insert(factors.begin() + static_cast<std::ptrdiff_t>(i) + 1, both->operands[1]);
  }
  const auto axes_beyond = [](const Expr& factor, const Expr& side) {
    return std::ranges::count_if(factor->free_axes, [&](const Axis& axis) { return !contains(side->free_axes, axis); });
  };
  const auto first = std::ranges::max_element(factors, {}, [](const Expr& factor) { return factor->free_axes.size(); });
  const auto second =
      std::ranges::max_element(factors, {}, [&](const Expr& factor) { return axes_beyond(factor, *first); });
  if (factors.size() == 2 || first == second) return {a, b};
  std::pair sides{*std::min(first, second), *std::max(first, second)};
  for (auto factor = factors.begin(); factor != factors.end(); ++factor) {
    if (factor == first || factor == second) continue;
    // Of equals, not a window, which the packer takes only as it is.
    const auto unfitness = [&](const Expr& side) {
      return std::pair(axes_beyond(*factor, side), side->free_axes.size());
    };
    Expr& side = unfitness(sides.first) < unfitness(sides.second) ? sides.first : sides.second;
    side = side * *factor;
  }
  return sides;
}

/// Puts the depth in the order of the dimensions of a window, so that packing walks the image as it is stored.
void order_depth(Product& product) {
  std::ranges::stable_partition(product.depth, [](const Axis& axis) { return axis->range.extent() == 1; });
  for (const Product::Side& side : product.sides) {
    const std::optional<Expr> window = side.sliding_window();
    if (!window) continue;
    const std::vector<Expr>& indices = (*window)->operands;
    std::ranges::sort(product.depth, {}, [&](const Axis& axis) {
      const auto dimension =
          std::ranges::find_if(indices, [&](const Expr& index) { return contains(index->free_axes, axis); });
      return std::pair(dimension == indices.end() ? -1 : dimension - indices.begin(), axis->var);
    });
  }
}

}  // namespace

bool Product::Side::is_constant() const {
  return std::ranges::all_of(reads_in({&factor, 1}),
                             [](const Expr& read) { return read->as<node::Read>()->tensor->as<Array>() != nullptr; });
}

std::optional<Expr> Product::Side::sliding_window() const {
  const auto is_tap = [](const Axis& axis) { return axis->reduces && axis->range.extent() != 1; };
  const auto is_position = [&](const Axis& axis) { return contains(run, axis) && group == 0; };
  const auto slides = [&](const Expr& index) {
    return std::ranges::any_of(index->free_axes, is_tap) && std::ranges::any_of(index->free_axes, is_position);
  };
  for (const Expr& read : reads_in({&factor, 1})) {
    if (std::ranges::any_of(read->operands, slides)) return read;
  }
  return std::nullopt;
}

std::optional<Product> match_product(const Compute& compute) {
  const std::optional<Expr> reduction = main_reduction(compute.bodies);
  const std::optional<Terms> terms = reduction ? match_sum_of_products(*reduction) : std::nullopt;
  if (!terms || !terms->where.empty() || compute.bodies.size() != 1 || (*reduction)->operands[0]->has_reduction ||
      !can_stand_alone(compute, *reduction)) {
    return std::nullopt;
  }
  const auto [a, b] = is_float(reduction->dtype()) ? two_factors(terms->values[0], terms->values[1])
                                                   : std::pair(terms->values[0], terms->values[1]);
  Product found{*reduction,
                {longest_run(compute.axes, a, b), longest_run(compute.axes, b, a)},
                {},
                (*reduction)->as<node::Reduce>()->axes};
  const auto is_thin = [](const Product::Side& side) { return estimate(side.extent()) < 2; };
  if (std::ranges::any_of(found.sides, is_thin) || contains(found.sides[0].run, found.sides[1].run[0]) ||
      estimate_points(compute.axes) == 0 ||
      estimate(found.sides[0].extent()) * estimate(found.sides[1].extent()) * estimate_points(found.depth) <=
          largest_plain_product) {
    return std::nullopt;
  }
  for (const Axis& axis : compute.axes) {
    const auto* side = std::ranges::find_if(
        found.sides, [&](const Product::Side& candidate) { return contains(candidate.run, axis); });
    if (side == found.sides.end())
      found.batch.push_back({axis});
    else if (side->group > 0)
      found.batch.push_back({axis, side->group});
  }
  order_depth(found);
  return found;
}

std::string why_no_product(const Compute& compute) {
  const auto sums_products = [](const Expr& expr) {
    const auto* reduce = expr->as<node::Reduce>();
    if (!reduce || reduce->reducer->kind != Reducer::Kind::sum) return false;
    const Expr term = terms_of(expr).values[0];
    return (term->is(Op::select) ? term->operands[1] : term)->is(Op::mul);
  };
  const std::vector<Expr> parts =
      post_order(compute.bodies, [](const Expr& expr) { return expr->has_reduction && !is_repair(expr); });
  const auto found = std::ranges::find_if(parts, sums_products);
  if (found == parts.end() || match_product(compute)) return "";
  const Expr& term = (*found)->operands[0];
  if (term->is(Op::mul) && term->operands[0].same_as(term->operands[1])) return "";
  if (!found->same_as(*main_reduction(compute.bodies)))
    return "its sum of products is inside or beside another reduction";
  if (!is_float(found->dtype())) return "the tile takes integers only as matrices of 8 or 16 bits, summed in i32";
  if ((*found)->operands[0]->is(Op::select)) return "a select skips some of its terms; select in a factor instead";
  if ((*found)->operands[0]->has_reduction) return "a factor has a reduction of its own";
  if (compute.bodies.size() != 1) return "the stage has several tensors";
  if (!can_stand_alone(compute, *found)) return "its reads are in bounds only under a select round the sum";
  return "it is tiny, or no product of matrices: each factor needs an axis of the result that the other does not have";
}

Product Product::line_by_line() const {
  Product lines = *this;
  for (Side& side : lines.sides) {
    for (const Axis& axis : std::span(side.run).first(side.run.size() - 1)) lines.batch.push_back({axis});
    side.run = {side.run.back()};
  }
  return lines;
}

ProductPoint Product::own_point() const {
  ProductPoint point;
  for (const auto& [axis, group] : batch) point.batch.push_back(group == 1 ? Expr(axis) : axis / group);
  for (const int side : {0, 1}) {
    const auto& [factor, run, group] = sides[side];
    point.positions[side] = group > 0 ? run[0] % group : flat_offset(run);
  }
  for (const Axis& axis : depth) point.depth.push_back(flat_offset({&axis, 1}));
  return point;
}

Expr Product::factor_at(int side, const ProductPoint& point) const {
  const auto& [factor, run, own_group] = sides[side];
  const Expr& position = *point.positions[side];
  AxisValues values = own_group > 0 ? AxisValues() : pair_up(run, unravel(position, run));
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const auto& [axis, group] = batch[i];
    const Expr first = group == 1 ? point.batch[i] : point.batch[i] * group;
    values.emplace_back(axis, contains(run, axis) ? first + position : first);
  }
  for (std::size_t i = 0; i < point.depth.size(); ++i)
    values.emplace_back(depth[i], unravel(point.depth[i], {&depth[i], 1})[0]);
  return substitute(factor, std::move(values));
}

}  // namespace tenloom
