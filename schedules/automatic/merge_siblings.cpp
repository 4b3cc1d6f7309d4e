// Stages that are equally far from the inputs cannot depend on one another, so any of them can share a loop.

#include <algorithm>
#include <map>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/product.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/automatic/reductions.hpp"
#include "schedules/automatic/rewrites.hpp"
#include "schedules/automatic/traffic.hpp"
#include "schedules/patterns.hpp"

namespace tenloom {
namespace {

constexpr std::size_t most_siblings = 4;
constexpr double smallest_source = 16384;
constexpr double most_work = 64;

/// The large tensors that a stage walks as it walks its own elements; none if it had better keep its own loops.
std::vector<const TensorNode*> sources_of(const Definition& stage, bool is_output) {
  const auto* compute = stage.tensor->as<Compute>();
  if (!compute || stage.bodies.size() != 1 || has_checks(*compute) || only_moves_data(stage.bodies[0])) return {};
  const std::vector<Expr> reductions = outer_reductions(stage.bodies);
  if (reductions.empty() && (stage.axes.empty() || estimate_work(stage.bodies) > most_work ||
                             transposed_axis(*compute) || joined_axis(*compute)))
    return {};
  std::vector<Axis> axes = stage.axes;
  if (!reductions.empty()) {
    // The reductions of rows meet in the group that reads them, and those of products on the tile.
    const auto& [reduced, reducer] = *reductions[0]->as<node::Reduce>();
    if (reductions.size() > 1 || reducer->kind > Reducer::Kind::max || reductions[0]->operands[0]->has_reduction ||
        match_product(*compute) || prefix_axis(reductions[0], axes) || !compute->safety.speculative.empty() ||
        (!is_output && estimate_points(axes) > 1 && reduces_rows(*compute))) {
      return {};
    }
    axes.insert(axes.end(), reduced.begin(), reduced.end());
  }
  std::vector<const TensorNode*> sources;
  for (const Expr& read : reads_in(stage.bodies)) {
    const double points = estimate_points(read->free_axes, 1024);
    if (points >= smallest_source && points == estimate_points(axes, 1024))
      sources.push_back(read->as<node::Read>()->tensor.node().get());
  }
  return sources;
}

std::vector<Range> reduced_ranges(const Definition& stage) {
  std::vector<Range> ranges;
  if (const std::optional<Expr> reduction = main_reduction(stage.bodies)) {
    for (const Axis& axis : (*reduction)->as<node::Reduce>()->axes) ranges.push_back(axis->range);
  }
  return ranges;
}

/// `bodies`, each with one reduction over like axes, with one reduction of a tuple in place of those.
std::vector<Expr> with_one_reduction(std::vector<Expr> bodies) {
  bodies = with_long_sums_widened(bodies);
  std::vector<Expr> reductions;
  for (const Expr& body : bodies) reductions.push_back(*main_reduction({&body, 1}));
  const std::vector<Axis>& axes = reductions[0]->as<node::Reduce>()->axes;
  std::vector<Expr> terms;
  std::vector<Expr> identities;
  for (const Expr& reduction : reductions) {
    const auto& [own, reducer] = *reduction->as<node::Reduce>();
    terms.push_back(substitute(reduction->operands[0], pair_up(own, std::vector<Expr>(axes.begin(), axes.end()))));
    identities.push_back(reducer->identities[0]);
  }
  const std::vector<Expr> totals =
      reduce(terms, axes, identities, [&](const std::vector<Expr>& a, const std::vector<Expr>& b) {
        std::vector<Expr> combined;
        for (std::size_t i = 0; i < a.size(); ++i)
          combined.push_back(combine(*reductions[i]->as<node::Reduce>()->reducer, std::array{a[i], b[i]})[0]);
        return combined;
      });
  for (std::size_t i = 0; i < bodies.size(); ++i)
    bodies[i] = replace_reduction({&bodies[i], 1}, reductions[i], {&totals[i], 1})[0];
  return bodies;
}

void add_merged(std::span<const Definition* const> siblings, std::vector<Definition>& definitions) {
  const std::vector<Axis>& axes = siblings[0]->axes;
  std::vector<std::string> names;
  std::vector<Expr> bodies;
  for (const Definition* sibling : siblings) {
    names.push_back(sibling->tensor.name());
    bodies.push_back(
        substitute(sibling->bodies[0], pair_up(sibling->axes, std::vector<Expr>(axes.begin(), axes.end()))));
  }
  const TenExpr merged = make_compute(names, axes, bodies[0]->has_reduction ? with_one_reduction(bodies) : bodies);
  definitions.push_back({merged, axes, merged->as<Compute>()->bodies});
  for (const TenExpr& part : components_of(merged)) {
    const Definition& sibling = *siblings[part.component()];
    definitions.push_back({sibling.tensor, sibling.axes, {part({sibling.axes.begin(), sibling.axes.end()})}});
  }
}

struct Family {
  std::vector<const Definition*> siblings;
};

}  // namespace

std::vector<Definition> merge_siblings(const Function& function, const std::unordered_set<const TensorNode*>& pinned) {
  std::vector<Definition> stages = definitions_of(function);
  std::unordered_set<const TensorNode*> outputs;
  for (const TenExpr& output : function.outputs()) outputs.insert(output.node().get());
  std::unordered_set<const TensorNode*> updates;
  for (const auto& [output, input] : function.graph().overwrites)
    updates.insert(function.outputs()[output].node().get());
  std::unordered_map<const TensorNode*, std::size_t> levels;
  std::map<std::size_t, std::vector<Family>> families;
  std::map<std::pair<std::size_t, const TensorNode*>, std::size_t> last_family;  // At a level, to read a tensor.
  bool any = false;
  for (const Definition& stage : stages) {
    std::size_t level = 0;
    for (const TenExpr& producer : producers_of(stage)) level = std::max(level, levels[producer.node().get()] + 1);
    levels[stage.tensor.node().get()] = level;
    const bool is_free = !pinned.contains(stage.tensor.node().get()) && !updates.contains(stage.tensor.node().get());
    const std::vector<const TensorNode*> sources =
        is_free ? sources_of(stage, outputs.contains(stage.tensor.node().get())) : std::vector<const TensorNode*>();
    std::vector<Family>& here = families[level];
    std::size_t chosen = here.size();
    for (const TensorNode* source : sources) {
      const auto found = last_family.find({level, source});
      if (found == last_family.end() || here[found->second].siblings.size() == most_siblings) continue;
      const Definition& first = *here[found->second].siblings[0];
      if (first.tensor.shape() == stage.tensor.shape() && first.tensor->region() == stage.tensor->region() &&
          reduced_ranges(first) == reduced_ranges(stage))
        chosen = found->second;
    }
    any |= chosen < here.size();
    (chosen < here.size() ? here[chosen] : here.emplace_back()).siblings.push_back(&stage);
    for (const TensorNode* source : sources) last_family[{level, source}] = chosen;
  }
  if (!any) return stages;

  std::vector<Definition> definitions;
  for (const auto& [level, here] : families) {
    for (const Family& family : here) {
      if (family.siblings.size() > 1)
        add_merged(family.siblings, definitions);
      else
        definitions.push_back(*family.siblings[0]);
    }
  }
  return definitions;
}

}  // namespace tenloom
