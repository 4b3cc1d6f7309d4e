#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "edsl/conditions.hpp"
#include "edsl/index/bounds.hpp"
#include "schedules/plan.hpp"

namespace tenloom::loops {

/// A range for each axis of a tensor.
using Box = std::vector<Range>;

/// The whole of a stage.
Box domain_of(const Definition& definition);

/// The values of some axes' variables.
struct Point {
  std::unordered_map<Atom, Index> values;

  /// `index` at this point.
  Index operator()(const Index& index) const;
  std::vector<Index> operator()(std::span<const Axis> axes) const;
};

struct NestLoop {
  Axis axis;
  Var var;
  Range range;  ///< Cropped: it may mention outer loops, so that a last tile is simply smaller.
  LoopKind kind;
  std::int64_t most = 0;  ///< A constant bound on the extent, or 0 if there is none.

  bool reduces() const { return axis->reduces; }
};

/// A condition that no loop's range could take in.
struct Guard {
  Index condition;
  int depth;     ///< How many loops must be open before it can be tested.
  bool reduces;  ///< Whether it skips only terms of the reduction, and not elements.
};

/// The loops of one stage over one region.
struct Nest {
  std::vector<NestLoop> loops;  ///< In the schedule's order, except that a vector loop is innermost.
  std::vector<Guard> guards;
  Point point;  ///< The stage's own axes, in terms of the loops.
  /// For each loop in the schedule's order, how many of `loops` are open in one of its iterations.
  std::vector<int> depths;

  int size() const { return static_cast<int>(loops.size()); }
  /// The loops from `depth` inwards.
  std::vector<Sweep> sweeps(int depth) const;
};

/// The loops that visit each point of `region` once, and for each the points of the reduction at which `where` holds.
Nest make_nest(const StagePlan& stage, const Box& region, const Conjunction& where, Facts& facts);

}  // namespace tenloom::loops
