#include "edsl/read_safety.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include <tenloom/runtime/error.hpp>

#include "edsl/conditions.hpp"
#include "edsl/index/bounds.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {
namespace {

/// One way of reaching a node from the top of a body, as a chain of lazy branches taken and reductions entered.
struct Path {
  const Path* outer = nullptr;
  Conjunction conditions;
  std::vector<Axis> axes;
  bool exact = true;  ///< Whether the node is used at every point at which the chain's conditions hold.
  int length = 0;
};

/// The paths to each node. Past a few, they are merged into what they have in common.
class Paths {
 public:
  explicit Paths(std::span<const Expr> bodies) {
    const Path* top = &store_.emplace_back();
    for (const Expr& body : bodies) add(body, top);
    const std::vector<Expr> order = post_order(bodies, [](const Expr& expr) { return !expr->index; });
    for (auto expr = order.rbegin(); expr != order.rend(); ++expr) {
      for (std::size_t position = 0; position < (*expr)->operands.size() && !(*expr)->index; ++position) {
        for (const Path* path : paths_[expr->node()]) descend(*expr, position, path);
      }
    }
  }

  const std::vector<const Path*>& to(const Expr& expr) { return paths_[expr.node()]; }

 private:
  static constexpr std::size_t most_paths = 16;
  static constexpr int longest_path = 64;

  const Path* extend(const Path* outer, Conjunction conditions, std::vector<Axis> axes, bool exact) {
    if (outer->length >= longest_path)
      return outer->exact ? &store_.emplace_back(Path{outer, {}, {}, false, outer->length + 1}) : outer;
    return &store_.emplace_back(
        Path{outer, std::move(conditions), std::move(axes), exact && outer->exact, outer->length + 1});
  }

  void descend(const Expr& expr, std::size_t position, const Path* path) {
    const Expr& operand = expr->operands[position];
    if (operand->operands.empty() && !operand->as<node::Read>()) return;
    if (const std::optional<bool> when = lazy_on(expr, position)) {
      Cases found = cases_of(expr->operands[0], *when);
      for (Conjunction& conditions : found.cases) add(operand, extend(path, std::move(conditions), {}, found.exact));
    } else if (const auto* reduce = expr->as<node::Reduce>()) {
      add(operand, extend(path, {}, reduce->axes, true));
    } else {
      add(operand, path);
    }
  }

  void add(const Expr& expr, const Path* path) {
    std::vector<const Path*>& known = paths_[expr.node()];
    if (std::ranges::find(known, path) != known.end()) return;
    known.push_back(path);
    if (known.size() <= most_paths) return;
    const Path* common = path;
    for (const Path* other : known) {
      while (other != common) {
        const Path*& longer = other->length > common->length ? other : common;
        longer = longer->outer;
      }
    }
    known = {extend(common, {}, {}, false)};
  }

  std::deque<Path> store_;
  std::unordered_map<const ExprNode*, std::vector<const Path*>> paths_;
};

/// The points at which a read happens by one path.
struct Points {
  std::vector<Axis> axes;
  Conjunction conditions;
  bool exact;
};

/// Whether the bounds that sweeping gives are reached. They are if no axis occurs twice and nothing wraps round.
bool bounds_are_reached(const Index& index) {
  std::vector<Atom> seen;
  bool reached = true;
  for_each_atom(index, [&](const Atom& atom) {
    if (!atom.varies()) return;
    reached &= atom.kind() != Atom::Kind::mod && std::ranges::find(seen, atom) == seen.end();
    seen.push_back(atom);
  });
  return reached;
}

class ReadAnalysis {
 public:
  ReadAnalysis(const std::string& stage, std::span<const Axis> axes, std::span<const Expr> bodies)
      : stage_(stage), axes_(axes), bodies_(bodies) {}

  ReadSafety run() && {
    if (is_empty(axes_)) return {};
    std::vector<Expr> reads = reads_in(bodies_);
    std::erase_if(reads, [](const Expr& read) {
      return std::ranges::equal(read->operands, tensor_of(read).shape(), is_plainly_inside);
    });
    if (reads.empty()) return {};
    for (const Axis& axis : axes_) facts_.assume(axis->var, axis->range);
    for (const Expr& read : reads) {
      const Facts::Scope scope(facts_);
      assume_inside(read->free_axes);
      for (int axis = 0; axis < std::ssize(read->operands); ++axis) analyse(read, axis);
    }
    return std::move(safety_);
  }

 private:
  static const Index& extent_of(const Expr& read, int axis) { return tensor_of(read).shape()[axis].index(); }

  /// The commonest case, which needs no proof: the index is an axis that runs over just that dimension.
  static bool is_plainly_inside(const Expr& index, const DimExpr& extent) {
    const auto* value = index->as<node::AxisValue>();
    return value && value->axis->range.begin == 0 && value->axis->range.end == extent.index();
  }

  static bool is_empty(std::span<const Axis> axes) {
    return std::ranges::any_of(axes, [](const Axis& axis) { return axis->range.begin == axis->range.end; });
  }

  /// The stage's own axes are left out, since their ranges are assumed throughout.
  void assume_inside(std::span<const Axis> axes) {
    for (const Axis& axis : axes) {
      if (!contains(axes_, axis)) facts_.assume(axis->var, axis->range);
    }
  }

  bool is_inside(const Expr& read, int axis) const {
    const auto [least, most] = bounds_of(read->operands[axis]);
    return least && most && facts_.proves(*least) && facts_.proves(extent_of(read, axis) - 1 - *most);
  }

  Points points_of(const Path& path) const {
    Points points{{axes_.begin(), axes_.end()}, {}, path.exact};
    for (const Path* step = &path; step; step = step->outer) {
      points.axes.insert(points.axes.end(), step->axes.begin(), step->axes.end());
      points.conditions.insert(points.conditions.end(), step->conditions.begin(), step->conditions.end());
    }
    return points;
  }

  void analyse(const Expr& read, int axis) {
    if (is_plainly_inside(read->operands[axis], tensor_of(read).shape()[axis]) || is_inside(read, axis)) return;
    if (!paths_) paths_.emplace(bodies_);
    bool needs_check = false;
    bool is_speculative = paths_->to(read).empty();
    for (const Path* path : paths_->to(read)) {
      const Points points = points_of(*path);
      if (is_empty(points.axes)) continue;
      const Facts::Scope scope(facts_);
      assume_inside(points.axes);
      if (points.exact && points.conditions.empty() && reduce_to_sizes(read, axis, points.axes)) continue;
      is_speculative = true;
      for (const Index& condition : points.conditions) facts_.assume(condition);
      const auto is_impossible = [&](const Index& condition) { return facts_.refutes(condition); };
      if (is_inside(read, axis) || std::ranges::any_of(points.conditions, is_impossible)) continue;
      if (points.exact) look_for_stray_point(read, axis, points);
      needs_check = true;
    }
    if (is_speculative) safety_.speculative[read.node()];
    if (needs_check) safety_.speculative[read.node()].push_back(axis);
  }

  /// Adds the conditions on the sizes under which a read at every point of `axes` is in bounds, if they can be found.
  bool reduce_to_sizes(const Expr& read, int axis, std::span<const Axis> axes) {
    const std::optional<Index>& index = read->operands[axis]->index;
    if (!index || !bounds_are_reached(*index)) return false;
    std::vector<Sweep> sweeps;
    for (const Axis& swept : axes) sweeps.push_back({swept->var, swept->range});
    const std::optional<Index> least = lower_bound(*index, sweeps, facts_);
    const std::optional<Index> most = upper_bound(*index, sweeps, facts_);
    if (!least || !most) return false;
    for (const auto& [reached, slack] : {std::pair{*least, *least}, {*most, extent_of(read, axis) - 1 - *most}}) {
      if (facts_.proves(slack)) continue;
      if (facts_.refutes(slack)) refuse(read, axis, reached);
      // A region may never run, so its needs cannot be the whole call's.
      if (std::ranges::any_of(bodies_, [](const Expr& body) { return body->is_in_region; })) return false;
      SizeCondition condition{
          {slack}, fmt::format("{} {}", describe_stray_read(stage_, tensor_of(read), axis), to_string(reached))};
      for (const Index& extent : extents_of(axes)) {
        if (!extent.is_constant()) condition.any_of.push_back(-extent);
      }
      safety_.conditions.push_back(std::move(condition));
    }
    return true;
  }

  /// Tries every point if there are few, and otherwise the corners of the box that the conditions leave.
  void look_for_stray_point(const Expr& read, int axis, const Points& points) const {
    const std::optional<Index>& index = read->operands[axis]->index;
    const std::optional<std::int64_t> extent = extent_of(read, axis).as_constant();
    if (!index || !extent) return;
    std::vector<std::pair<Var, Interval>> box;
    double size = 1;
    for (const Axis& swept : points.axes) {
      const auto matters = [&](const Index& part) { return mentions(part, swept->var); };
      if (!matters(*index) && std::ranges::none_of(points.conditions, matters)) continue;
      const Interval range = facts_.interval(swept->var);
      if (!swept->range.begin.is_constant() || !swept->range.end.is_constant() || range.most < range.least) return;
      box.emplace_back(swept->var, range);
      size *= static_cast<double>(range.most - range.least + 1);
    }
    constexpr int most_points = 1024;
    for (std::int64_t point = 0; point < most_points && static_cast<double>(point) < size; ++point) {
      const auto value_at = [&](Index part) {
        std::int64_t digits = point;
        for (const auto& [var, range] : box) {
          const std::int64_t span = range.most - range.least;
          const std::int64_t step = size > most_points ? std::max<std::int64_t>(span, 1) : 1;
          part = substitute(part, var, range.least + digits % (span / step + 1) * step);
          digits /= span / step + 1;
        }
        return part.as_constant();
      };
      const std::int64_t value = value_at(*index).value_or(0);
      const auto holds = [&](const Index& condition) { return value_at(condition).value_or(-1) >= 0; };
      if ((value < 0 || (value > 0 && value >= *extent)) && std::ranges::all_of(points.conditions, holds))
        refuse(read, axis, value);
    }
  }

  [[noreturn]] void refuse(const Expr& read, int axis, const Index& reached) const {
    throw Error(
        fmt::format("{} {}", describe_stray_read(stage_, tensor_of(read), axis), to_string(reached)),
        fmt::format("keep {} in range, or guard the read with select", to_string(*read->operands[axis]->index)));
  }

  const std::string& stage_;
  std::span<const Axis> axes_;
  std::span<const Expr> bodies_;
  Facts facts_;
  std::optional<Paths> paths_;  ///< Found only if some read needs them.
  ReadSafety safety_;
};

}  // namespace

ReadSafety analyse_reads(const std::string& stage, std::span<const Axis> axes, std::span<const Expr> bodies) {
  return ReadAnalysis(stage, axes, bodies).run();
}

std::string describe_stray_write(const std::string& name, const TenExpr& tensor, int axis) {
  return fmt::format("{} scatters out of bounds: axis {} has extent {}, and the index reaches", name, axis,
                     to_string(tensor.shape()[axis]));
}

std::string describe_stray_read(const std::string& stage, const TenExpr& tensor, int axis) {
  return fmt::format("{} reads {} out of bounds: axis {} has extent {}, and the index reaches", stage, tensor.name(),
                     axis, to_string(tensor.shape()[axis]));
}

}  // namespace tenloom
