#include <tenloom/edsl/scatter.hpp>

#include "edsl/axes.hpp"
#include "edsl/gradients/adjoints.hpp"

namespace tenloom::gradients {
namespace {

using Point = std::vector<Expr>;

/// What an element of the base or of the values gets, from its own value and the point of the result that it goes to.
using Rule = std::function<Expr(const Expr& own, const Point& target)>;

class ScatterPullBack {
 public:
  ScatterPullBack(const TenExpr& result, const TenExpr& adjoint)
      : result_(result),
        scatter_(*result->as<Scatter>()),
        adjoint_(adjoint),
        axes_(make_axes(scatter_.values.shape())) {}

  /// The adjoints of the base and of the values.
  std::pair<TenExpr, TenExpr> run() const {
    if (!scatter_.combine) return replaced();
    if (scatter_.combine == Op::add) return by_rule([&](const Expr&, const Point& target) { return adjoint_(target); });
    if (scatter_.combine == Op::mul) return multiplied();
    const Rule is_best = [&](const Expr& own, const Point& target) {
      return own == result_(target) || own != own;  // NOLINT(misc-redundant-expression)
    };
    const TenExpr ties = gathered(
        Op::add, [&](const Expr& own, const Point& target) { return cast(own.dtype(), is_best(own, target)); });
    return by_rule([&](const Expr& own, const Point& target) {
      return select(is_best(own, target), adjoint_(target) / ties(target), 0);
    });
  }

 private:
  std::pair<TenExpr, TenExpr> by_rule(const Rule& rule) const { return {for_base(rule), for_values(rule)}; }

  TenExpr for_base(const Rule& rule) const {
    const TenExpr& base = scatter_.base;
    return compute(adjoint_name(base), base.shape(), {}, [&](const Point& point) { return rule(base(point), point); });
  }

  TenExpr for_values(const Rule& rule) const {
    const auto places = static_cast<std::ptrdiff_t>(scatter_.indices[0].rank());
    Point target;
    Expr inside = true;
    for (const TenExpr& indices : scatter_.indices) {
      const Expr index = cast(i64, indices(Point(axes_.begin(), axes_.begin() + places)));
      if (scatter_.drops) inside = inside && index >= 0 && index < result_.shape()[static_cast<int>(target.size())];
      target.push_back(index);
    }
    target.insert(target.end(), axes_.begin() + places, axes_.end());
    const Expr value = rule(scatter_.values(Point(axes_.begin(), axes_.end())), target);
    return make_compute(adjoint_name(scatter_.values), axes_, {scatter_.drops ? select(inside, value, 0) : value});
  }

  TenExpr gathered(Op combine, const Rule& rule) const {
    const auto [base, values] = by_rule(rule);
    return make_scatter("scatter", {base, scatter_.indices, values, combine, scatter_.drops});
  }

  /// Only the last value for an element counts.
  std::pair<TenExpr, TenExpr> replaced() const {
    const ShapeExpr rows = result_.shape().slice(0, static_cast<int>(scatter_.indices.size()));
    const std::vector<Axis> places(axes_.begin(), axes_.begin() + scatter_.indices[0].rank());
    const TenExpr winners = scatter(filled("unwritten", i64, rows, -1), scatter_.indices,
                                    make_compute("place", places, {flat_offset(places)}), {.drop = scatter_.drops});
    const auto if_winner_is = [&](const Expr& place) -> Rule {
      return [&, place](const Expr&, const Point& target) {
        return select(winners(Point(target.begin(), target.begin() + rows.rank())) == place, adjoint_(target), 0);
      };
    };
    return {for_base(if_winner_is(-1)), for_values(if_winner_is(flat_offset(places)))};
  }

  /// The product of the other factors, found without dividing by 0.
  std::pair<TenExpr, TenExpr> multiplied() const {
    const TenExpr zeros = gathered(Op::add, [](const Expr& own, const Point&) { return cast(i64, own == 0); });
    const TenExpr rest = gathered(Op::mul, [](const Expr& own, const Point&) { return select(own == 0, 1, own); });
    return by_rule([&](const Expr& own, const Point& target) {
      return select(zeros(target) == cast(i64, own == 0), adjoint_(target) * rest(target) / select(own == 0, 1, own),
                    0);
    });
  }

  TenExpr result_;
  const Scatter& scatter_;
  TenExpr adjoint_;
  std::vector<Axis> axes_;  ///< Of the values.
};

}  // namespace

void pull_back_scatter(const TenExpr& tensor, Adjoints& adjoints) {
  const Scatter& scatter = *tensor->as<Scatter>();
  const Adjoint adjoint = *adjoints.total(tensor);
  const auto [base, values] = ScatterPullBack(tensor, adjoint.tensor).run();
  const bool has_holes = adjoint.has_holes || scatter.combine != Op::add;
  adjoints.add(scatter.base, {base, has_holes});
  adjoints.add(scatter.values, {values, has_holes || scatter.drops});
}

}  // namespace tenloom::gradients
