#include "codegen/lowering/regions.hpp"

#include <algorithm>

#include "edsl/traverse.hpp"

namespace tenloom::loops {
namespace {

int depth_of(const Plan& plan, int id, const Nest& nest) {
  const auto& attached = std::get<Attached>(plan.stages[id].placement);
  return nest.depths[*plan.stages[attached.owner].position_of(attached.axis)];
}

class RegionInference {
 public:
  explicit RegionInference(Context& context) : context_(context), facts_(context.builder.facts()) {}

  /// What has been found to be read of a tensor; asking before `run` has that looked for.
  std::optional<Box>& needed(const TenExpr& tensor) { return needed_[tensor.node().get()]; }

  std::map<int, Box> run(int owner, const Nest& nest, int depth) {
    const Plan& plan = context_.plan;
    std::vector<int> members;
    for (const int id : plan.stages[owner].attached) {
      if (depth_of(plan, id, nest) >= depth) members.push_back(id);
    }
    for (std::size_t next = 0; next < members.size(); ++next) {
      const std::vector<int>& inside = plan.stages[members[next]].attached;
      members.insert(members.end(), inside.begin(), inside.end());
    }
    std::ranges::sort(members, std::greater(), [&](int id) { return context_.ranks[id]; });
    for (const int id : members) needed(context_.definitions[id].tensor);

    add_reads(owner, nest.point, nest.sweeps(depth));
    std::map<int, Box> regions;
    for (const int id : members) {
      const Box& region = regions[id] = cropped(id);
      Point point;
      std::vector<Sweep> sweeps;
      for (std::size_t axis = 0; axis < region.size(); ++axis) {
        sweeps.push_back({Var("point"), region[axis]});
        point.values[context_.definitions[id].axes[axis]->var] = sweeps.back().var;
      }
      add_reads(id, point, sweeps);
    }
    return regions;
  }

 private:
  static void widen(std::optional<Box>& box, const Box& more) {
    if (!box) box = more;
    for (std::size_t axis = 0; axis < more.size(); ++axis) {
      Range& range = (*box)[axis];
      range = {min(range.begin, more[axis].begin), max(range.end, more[axis].end)};
    }
  }

  /// Stages that are computed with one another all cover what is needed of any.
  std::optional<Box> needed_of_group(int id) {
    const std::optional<Attached>& leader = context_.plan.stages[id].leader;
    std::vector<int> group = context_.plan.stages[leader ? leader->owner : id].followers;
    group.push_back(leader ? leader->owner : id);
    std::optional<Box> box;
    for (const int member : group) {
      if (const std::optional<Box>& own = needed(context_.definitions[member].tensor)) widen(box, *own);
    }
    return box;
  }

  /// Whether a bound chooses among so many values that it is better left at its limit. An extent is the product of the
  /// choices of both bounds, and each level of attachment multiplies them again.
  static bool is_tangled(const Index& bound) {
    constexpr std::size_t most_choices = 5;
    std::size_t choices = 1;
    for_each_atom(bound, [&](const Atom& atom) {
      if (atom.kind() >= Atom::Kind::min) choices += atom.operands().size() - 1;
    });
    return choices > most_choices;
  }

  Box cropped(int id) {
    const auto limit = context_.limits.find(id);
    Box box = limit == context_.limits.end() ? domain_of(context_.definitions[id]) : limit->second;
    const std::optional<Box> needed = needed_of_group(id);
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      const Range wanted = needed ? (*needed)[axis] : Range{};
      const Index begin = facts_.simplify(max(box[axis].begin, wanted.begin));
      const Index end = facts_.simplify(min(box[axis].end, wanted.end));
      if (!is_tangled(begin)) box[axis].begin = begin;
      if (!is_tangled(end)) box[axis].end = end;
    }
    return box;
  }

  void add_reads(int consumer, const Point& point, const std::vector<Sweep>& sweeps) {
    for (const Expr& read : reads_in(context_.definitions[consumer].bodies)) {
      const TenExpr& tensor = read->as<node::Read>()->tensor;
      const auto found = needed_.find(tensor.node().get());
      if (found != needed_.end()) widen(found->second, footprint(read, consumer, point, sweeps));
    }
  }

  Box footprint(const Expr& read, int consumer, Point point, std::vector<Sweep> sweeps) const {
    // An axis of the scheduled reduction may also serve another reduction, which runs over all of it.
    const bool is_alone = outer_reductions(context_.definitions[consumer].bodies).size() == 1;
    for (const Axis& axis : read->free_axes) {
      if (!axis->reduces || (is_alone && point.values.contains(axis->var))) continue;
      sweeps.push_back({Var(axis.name()), axis->range});
      point.values[axis->var] = sweeps.back().var;
    }
    const ShapeExpr& shape = read->as<node::Read>()->tensor.shape();
    Box box;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      auto [least, most] = bounds_of(read->operands[axis]);
      if (least) least = lower_bound(simplified(point(*least), sweeps), sweeps, facts_);
      if (most) most = upper_bound(simplified(point(*most), sweeps), sweeps, facts_);
      box.push_back({least.value_or(0), most ? *most + 1 : shape[axis].index()});
    }
    return box;
  }

  /// `index` as it is inside the sweeps.
  Index simplified(const Index& index, std::span<const Sweep> sweeps) const {
    if (index.depth() == 0) return index;
    const Facts::Scope scope(facts_);
    for (const auto& [var, range] : sweeps) {
      if (mentions(index, var)) facts_.assume(var, range);
    }
    return facts_.simplify(index);
  }

  Context& context_;
  Facts& facts_;
  std::unordered_map<const TensorNode*, std::optional<Box>> needed_;
};

}  // namespace

std::vector<int> attached_at(const Context& context, int owner, const Nest& nest, int depth) {
  std::vector<int> ids = context.plan.stages[owner].attached;
  std::erase_if(ids, [&](int id) { return depth_of(context.plan, id, nest) != depth; });
  std::ranges::sort(ids, {}, [&](int id) { return context.ranks[id]; });
  return ids;
}

std::optional<Box> infer_footprint(Context& context, int owner, const Nest& nest, int depth, const TenExpr& tensor) {
  RegionInference inference(context);
  inference.needed(tensor);
  inference.run(owner, nest, depth);
  return inference.needed(tensor);
}

std::map<int, Box> infer_regions(Context& context, int owner, const Nest& nest, int depth) {
  return RegionInference(context).run(owner, nest, depth);
}

}  // namespace tenloom::loops
