#include "codegen/lowering/nest.hpp"

#include <algorithm>
#include <unordered_set>

#include "schedules/refusals.hpp"

namespace tenloom::loops {
namespace {

struct Constraint {
  Index condition;
  bool reduces;
};

/// `ceil_div`, kept as a minimum if `extent` is one, which is the form that cropping gives too.
Index tile_count(const Index& extent, std::int64_t factor) {
  const Index lifted = lift_extremes(extent);
  const Atom* atom = lifted.as_atom();
  if (!atom || atom->kind() < Atom::Kind::min) return ceil_div(extent, factor);
  std::vector<Index> counts;
  for (const Index& operand : atom->operands()) counts.push_back(tile_count(operand, factor));
  return combine(atom->kind(), counts);
}

class NestMaker {
 public:
  NestMaker(const StagePlan& stage, Facts& facts) : stage_(stage), facts_(facts) {}

  Nest make(const Box& region, const Conjunction& where) && {
    std::vector<std::pair<Axis, Range>> roots;
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      const Axis& own = stage_.definition.axes[axis];
      if (!stage_.running || !own.same_as(stage_.running->axis)) roots.emplace_back(own, region[axis]);
    }
    for (const Axis& axis : stage_.reduced) roots.emplace_back(axis, axis->range);
    for (const auto& [axis, range] : roots) extent(axis) = facts_.simplify(lift_extremes(range.extent()));

    find_extents();
    order_loops();
    find_offsets();
    for (const auto& [axis, range] : roots) nest_.point.values[axis->var] = range.begin + offset(axis);
    if (stage_.running) nest_.point.values[stage_.running->axis->var] = nest_.point(stage_.running->position);
    for (const Index& condition : where) constraints_.push_back({nest_.point(condition), true});
    crop();
    return std::move(nest_);
  }

 private:
  Index& extent(const Axis& axis) { return extents_[axis->var]; }
  Index& offset(const Axis& axis) { return offsets_[axis->var]; }

  void find_extents() {
    for (const auto& relation : stage_.relations) {
      if (const auto* split = std::get_if<Split>(&relation)) {
        extent(split->outer) = facts_.simplify(tile_count(extent(split->parent), split->factor));
        extent(split->inner) = std::min(split->factor, facts_.interval(extent(split->parent)).most);
      } else {
        const auto& fuse = std::get<Fuse>(relation);
        extent(fuse.fused) = extent(fuse.outer) * extent(fuse.inner);
      }
    }
  }

  /// Spatial loops commute with all others, so a vector loop can go innermost; any outside it are then unrolled.
  void order_loops() {
    std::vector<Loop> loops = stage_.loops;
    const auto last_vector = std::ranges::find(loops.rbegin(), loops.rend(), LoopKind::vector, &Loop::kind);
    const auto sunk =
        last_vector == loops.rend() || stage_.tensorized ? std::ssize(loops) : loops.rend() - last_vector - 1;
    for (int position = 0; position < std::ssize(loops); ++position) {
      nest_.depths.push_back(position < sunk ? position + 1 : position);
      if (position < sunk && loops[position].kind == LoopKind::vector) loops[position].kind = LoopKind::unrolled;
    }
    if (sunk < std::ssize(loops)) std::rotate(loops.begin() + sunk, loops.begin() + sunk + 1, loops.end());
    for (const auto& [axis, kind, place] : loops) {
      nest_.loops.push_back({axis, Var(axis.name()), {0, extent(axis)}, kind});
      offset(axis) = nest_.loops.back().var;
    }
  }

  void find_offsets() {
    for (auto relation = stage_.relations.rbegin(); relation != stage_.relations.rend(); ++relation) {
      if (const auto* split = std::get_if<Split>(&*relation)) {
        offset(split->parent) = offset(split->outer) * split->factor + offset(split->inner);
        constraints_.push_back({extent(split->parent) - 1 - offset(split->parent), split->parent->reduces});
      } else {
        const auto& fuse = std::get<Fuse>(*relation);
        offset(fuse.outer) = offset(fuse.fused) / extent(fuse.inner);
        offset(fuse.inner) = offset(fuse.fused) % extent(fuse.inner);
        constraints_.push_back({extent(fuse.inner) - 1, fuse.fused->reduces});
      }
    }
  }

  int depth_of(const Index& condition) const {
    int depth = nest_.size();
    while (depth > 0 && !mentions(condition, nest_.loops[depth - 1].var)) --depth;
    return depth;
  }

  /// Narrows each loop to the iterations that can meet the constraints. What the ranges then fail to imply is a guard.
  void crop() {
    const Facts::Scope scope(facts_);
    for (int depth = 0;; ++depth) {
      for (const auto& [condition, reduces] : constraints_) {
        if (depth_of(condition) != depth || is_in_range_.contains(condition) ||
            facts_.proves(facts_.simplify(condition)))
          continue;
        nest_.guards.push_back({condition, depth, reduces});
        if (!reduces) facts_.assume(condition);
      }
      if (depth == nest_.size()) return;
      NestLoop& loop = nest_.loops[depth];
      const Index whole = loop.range.end;
      crop(loop, depth);
      if (loop.kind == LoopKind::vector || loop.kind == LoopKind::unrolled) {
        const std::optional<std::int64_t> most = facts_.greatest(whole);
        require_short(stage_, stage_.loops[*stage_.position_of(loop.axis)], most, whole);
        loop.most = std::max<std::int64_t>(*most, 1);
        loop.range.end = min(loop.range.end, *most);
      } else if (const std::int64_t most = facts_.interval(whole).most; most != Interval::unbounded) {
        loop.most = std::max<std::int64_t>(most, 1);
      }
      // Elements are stored even where a reduction loop is empty, so nothing may be learnt from one.
      if (!loop.reduces())
        facts_.assume(loop.var, loop.range);
      else
        facts_.assume(loop.var);
    }
  }

  void crop(NestLoop& loop, int depth) {
    const std::vector<Sweep> inner = nest_.sweeps(depth + 1);
    for (const auto& [condition, reduces] : constraints_) {
      if (reduces != loop.reduces() || !mentions(condition, loop.var)) continue;
      const std::optional<Index> best = upper_bound(condition, inner, facts_);
      const std::optional<Range> solved = best ? solve(*best, loop.var, loop.range) : std::nullopt;
      if (!solved) continue;
      loop.range = {facts_.simplify(solved->begin), facts_.simplify(solved->end)};
      if (depth_of(condition) == depth + 1) is_in_range_.insert(condition);
    }
  }

  const StagePlan& stage_;
  Facts& facts_;
  Nest nest_;
  std::unordered_map<Atom, Index> extents_;
  std::unordered_map<Atom, Index> offsets_;  ///< From the beginning of each axis's range.
  std::vector<Constraint> constraints_;
  std::unordered_set<Index> is_in_range_;  ///< The constraints that a loop's range holds exactly.
};

}  // namespace

Box domain_of(const Definition& definition) {
  Box box;
  for (const Axis& axis : definition.axes) box.push_back(axis->range);
  return box;
}

Index Point::operator()(const Index& index) const {
  return substitute(index, [&](const Atom& atom) {
    const auto found = values.find(atom);
    return found == values.end() ? std::nullopt : std::optional(found->second);
  });
}

std::vector<Index> Point::operator()(std::span<const Axis> axes) const {
  std::vector<Index> indices;
  for (const Axis& axis : axes) indices.push_back(values.at(axis->var));
  return indices;
}

std::vector<Sweep> Nest::sweeps(int depth) const {
  std::vector<Sweep> inner;
  for (const NestLoop& loop : std::span(loops).subspan(depth)) inner.push_back({loop.var, loop.range});
  return inner;
}

Nest make_nest(const StagePlan& stage, const Box& region, const Conjunction& where, Facts& facts) {
  return NestMaker(stage, facts).make(region, where);
}

}  // namespace tenloom::loops
