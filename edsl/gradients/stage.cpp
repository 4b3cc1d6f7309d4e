// A stage is differentiated as arithmetic alone, or as one reduction of such. Any other reduction first gets a stage of
// its own, so that its value and its adjoint are each computed once.

#include <algorithm>

#include "edsl/axes.hpp"
#include "edsl/conditions.hpp"
#include "edsl/gradients/expressions.hpp"
#include "edsl/traverse.hpp"

namespace tenloom::gradients {
namespace {

std::vector<Expr> elements_at(const TenExpr& stage, const std::vector<Expr>& point) {
  std::vector<Expr> elements;
  for (const TenExpr& component : components_of(stage)) elements.push_back(component(point));
  return elements;
}

/// The elements of a new stage that holds `values` at each point of those of `axes` that they use.
std::vector<Expr> stored(const std::string& name, std::span<const Axis> axes, const std::vector<Expr>& values) {
  std::vector<Axis> twins;
  AxisValues renaming;
  std::vector<Expr> point;
  for (const Axis& axis : axes) {
    if (std::ranges::none_of(values, [&](const Expr& value) { return contains(value->free_axes, axis); })) continue;
    const auto [twin, value] = spatial_twin(axis);
    twins.push_back(twin);
    renaming.emplace_back(axis, value);
    point.push_back(flat_offset({&axis, 1}));
  }
  return elements_at(make_compute(name, twins, substitute(values, renaming)), point);
}

/// The reduction whose results are just the bodies of `compute`, if there is one.
std::optional<Expr> whole_reduction(const Compute& compute) {
  const auto is_part_of_first = [&](const Expr& body) {
    return body->as<node::Component>() && body->operands[0].same_as(compute.bodies[0]->operands[0]);
  };
  return std::ranges::all_of(compute.bodies, is_part_of_first) ? std::optional(compute.bodies[0]->operands[0])
                                                               : std::nullopt;
}

class StagePullBack {
 public:
  StagePullBack(const TenExpr& stage, Adjoints& adjoints)
      : stage_(stage), compute_(*stage->as<Compute>()), adjoints_(adjoints), domain_(compute_.axes) {
    const std::vector<Expr> point(domain_.begin(), domain_.end());
    bool has_holes = true;
    Expr is_zero = true;
    for (const TenExpr& component : components_of(stage)) {
      const std::optional<Adjoint> adjoint = adjoints.total(component);
      if (!adjoint) continue;
      outputs_.push_back({compute_.bodies[component.component()], adjoint->tensor(point), {}, component(point)});
      has_holes &= adjoint->has_holes;
      is_zero = is_zero && outputs_.back().adjoint == 0;
    }
    if (has_holes) is_hole_ = is_zero;
  }

  void run() {
    const std::optional<Expr> reduction = whole_reduction(compute_);
    using enum Reducer::Kind;
    const Reducer::Kind kind = reduction ? (*reduction)->as<node::Reduce>()->reducer->kind : custom;
    if (!reduction)
      pull_back_expressions(seeds_of_bodies(), domain_, is_hole_, adjoints_);
    else if (kind == sum || kind == min || kind == max)
      pull_back_expressions(seeds_of_terms(*reduction), domain_, is_hole_, adjoints_);
    else
      pull_back_fold(*reduction);
    pull_back_nodes(inner_, adjoints_);
  }

 private:
  void add_inner(const TenExpr& tensor) {
    if (adjoints_.follow(tensor)) inner_.push_back(tensor);
  }

  /// `roots` with reads of new stages in place of their reductions.
  std::vector<Expr> lift_reductions(const std::vector<Expr>& roots) {
    std::unordered_map<const ExprNode*, std::vector<Expr>> reads;
    const auto with_reads = [&](std::span<const Expr> exprs) {
      const auto rebuild = [&](const Expr& expr, std::vector<Expr> operands) {
        const auto* component = expr->as<node::Component>();
        const auto found = component ? reads.find(expr->operands[0].node()) : reads.end();
        return found == reads.end() ? with_operands(expr, std::move(operands)) : found->second[component->position];
      };
      return transform(exprs, rebuild,
                       [](const Expr& expr) { return expr->has_reduction && !expr->as<node::Reduce>(); });
    };
    const auto uses = find_uses(roots, true, [](const Expr& expr) { return expr->has_reduction; });
    for (const Expr& reduction : outer_reductions(roots)) {
      const auto& [axes, reducer] = *reduction->as<node::Reduce>();
      // New axes, since the condition may hold this very reduction, or another over the same ones.
      const Expr used = substitute(with_reads({&uses.at(reduction.node()), 1})[0], {});
      std::vector<Expr> terms = reduction->operands;
      for (std::size_t i = 0; i < terms.size() && !used->as<node::Constant>(); ++i)
        terms[i] = select(used, terms[i], reducer->identities[i]);
      const std::vector<Expr>& made = reads[reduction.node()] =
          stored(stage_.name() + "_inner", domain_, reduce(reducer, terms, axes));
      add_inner(tensor_of(made[0]));
    }
    return with_reads(roots);
  }

  std::vector<Seed> seeds_of_bodies() {
    std::vector<Expr> roots;
    for (const Seed& output : outputs_) roots.push_back(output.root);
    roots = lift_reductions(roots);
    std::vector<Seed> seeds = outputs_;
    for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i].root = roots[i];
    return seeds;
  }

  std::vector<Seed> seeds_of_terms(const Expr& reduction) {
    const node::Reduce& over = *reduction->as<node::Reduce>();
    domain_.insert(domain_.end(), over.axes.begin(), over.axes.end());
    const std::vector<Expr> terms = lift_reductions(reduction->operands);
    std::vector<Seed> seeds;
    for (const Seed& output : outputs_) seeds.push_back({terms[0], output.adjoint});
    if (over.reducer->kind == Reducer::Kind::sum) return seeds;

    // The terms must be compared with an extreme of the very same values.
    const Expr& term = terms[0];
    const Expr best = !reduction->operands[0]->has_reduction
                          ? *outputs_[0].stored
                          : stored(stage_.name(), domain_, reduce(over.reducer, terms, over.axes))[0];
    const Expr is_best = term == best || term != term;  // NOLINT(misc-redundant-expression)
    const Expr ties = sum(cast(term.dtype(), is_best), over.axes);
    for (Seed& seed : seeds) {
      seed.path = {is_best};
      seed.adjoint = stored(adjoint_name(stage_) + "_shared", domain_, {seed.adjoint / ties})[0];
    }
    return seeds;
  }

  /// Any other reduction is differentiated as the scan that takes its terms one after another.
  void pull_back_fold(const Expr& reduction) {
    const node::Reduce& over = *reduction->as<node::Reduce>();
    std::vector<Axis> axes = compute_.axes;
    const Axis step = *axes.insert(axes.begin(), make_axis("step", {0, product(extents_of(over.axes))}, false));
    const TenExpr terms = make_compute(stage_.name() + "_terms", axes,
                                       substitute(reduction->operands, pair_up(over.axes, unravel(step, over.axes))));
    Tensors starts;
    for (const Expr& identity : over.reducer->identities)
      starts.push_back(filled(stage_.name() + "_start", identity.dtype(), stage_.shape(), identity));
    const Tensors totals = scan(starts, components_of(terms), [&](Tensors operands, const Tensors& items) {
                             operands.insert(operands.end(), items.begin(), items.end());
                             std::vector<Expr> elements;
                             for (const TenExpr& operand : operands)
                               elements.push_back(operand({domain_.begin(), domain_.end()}));
                             return Scanned{components_of(
                                 make_compute(stage_.name() + "_fold", domain_, combine(*over.reducer, elements)))};
                           }).carries;
    for (const TenExpr& made : {terms, totals[0]}) add_inner(made);
    for (const Seed& output : outputs_) {
      adjoints_.add(totals[output.root->as<node::Component>()->position], *adjoints_.total(tensor_of(*output.stored)));
    }
  }

  TenExpr stage_;
  const Compute& compute_;
  Adjoints& adjoints_;
  std::vector<Axis> domain_;
  std::vector<Seed> outputs_;  ///< The bodies that have adjoints.
  std::optional<Expr> is_hole_;
  Tensors inner_;  ///< The active nodes that have been made for parts of the stage, producers first.
};

}  // namespace

void pull_back_stage(const TenExpr& stage, Adjoints& adjoints) { StagePullBack(stage, adjoints).run(); }

}  // namespace tenloom::gradients
