// Stages are taken last first. One whose readers are all in one group joins it if each tile needs just a band of it,
// and otherwise starts a group of its own.

#include "schedules/automatic/groups.hpp"

#include <algorithm>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/group_draft.hpp"
#include "schedules/automatic/product.hpp"
#include "schedules/automatic/recipe.hpp"
#include "schedules/automatic/traffic.hpp"
#include "schedules/axis_lists.hpp"
#include "schedules/patterns.hpp"

namespace tenloom {
namespace fusion {
namespace {

/// A member with fewer points than this stays in cache anyway.
constexpr double smallest_member = 16384;
constexpr std::size_t most_members = 32;
constexpr std::int64_t tallest_halo = 16;
/// A product joins a group only if it does at most this many multiply-adds for each element that it shares with it.
constexpr double thinnest_product = 256;
/// What the size of an attention's heads counts as, when it is known only at the call.
constexpr double unknown_head = 64;

/// How `read` follows `axis`: by one index that rises with it, give or take a few.
struct Following {
  int dimension;
  std::int64_t step;
  Interval offsets;
};

std::optional<Following> following(const Expr& read, const Axis& axis) {
  const auto has_it = [&](const Expr& index) { return contains(index->free_axes, axis); };
  const auto found = std::ranges::find_if(read->operands, has_it);
  if (std::ranges::count_if(read->operands, has_it) != 1 || !(*found)->index) return std::nullopt;
  const auto dimension = static_cast<int>(found - read->operands.begin());
  const Facts facts = facts_inside(read->free_axes);
  // A clamp at the border only narrows a band. One further in would stretch it to reach that far.
  Index index = *(*found)->index;
  for (const Atom* atom = index.as_atom(); atom && atom->kind() >= Atom::Kind::min; atom = index.as_atom()) {
    const auto varies = [](const Index& operand) { return operand.varies(); };
    if (std::ranges::count_if(atom->operands(), varies) != 1) return std::nullopt;
    const Index extent = read->as<node::Read>()->tensor.shape()[dimension].index();
    const auto is_far_in = [&](const Index& bound) {
      return !bound.varies() &&
             facts.interval(atom->kind() == Atom::Kind::min ? extent - bound : bound).most > tallest_halo;
    };
    if (std::ranges::any_of(atom->operands(), is_far_in)) return std::nullopt;
    index = Index(*std::ranges::find_if(atom->operands(), varies));
  }
  const std::int64_t step = index.scale_of(axis->var);
  const auto is_other_spatial = [&](const Axis& other) { return !other->reduces && !other.same_as(axis); };
  const Interval offsets = facts.interval(index - axis->var * Index(step));
  if (step < 1 || step > 4 || std::ranges::any_of((*found)->free_axes, is_other_spatial) ||
      offsets.least < -(1 << 30) || offsets.most > 1 << 30)
    return std::nullopt;
  return Following{dimension, step, offsets};
}

/// Whether a product does so little for each element that it shares with a group that storing those would show. Those
/// of an attention would also grow as the square of its length.
bool is_thin(const Draft& draft, const Index& own, const Index& shared) {
  const double width = estimate(own, draft.is_attention ? unknown_head : unknown_extent);
  if (draft.is_attention && !shared.is_constant()) return true;
  return (draft.is_attention || width <= thinnest_product) && estimate(shared, unknown_extent) >= 2 * width;
}

/// A product can be tiled along one axis for the tile's rows, and along those before it.
struct ProductAxes {
  int rows;
  Index depth;
  Index columns;
};

std::optional<ProductAxes> axes_of_product(const Compute& compute, const Product& product) {
  const int side = contains(product.sides[0].run, compute.axes.back()) ? 1 : 0;
  const auto is_awkward = [](const Product::Side& each) { return each.group > 0 || each.sliding_window(); };
  if (std::ranges::any_of(product.sides, is_awkward) || !contains(product.sides[1 - side].run, compute.axes.back()))
    return std::nullopt;
  return ProductAxes{position_in(compute.axes, product.sides[side].run.back()),
                     tenloom::product(extents_of(product.depth)), product.sides[1 - side].extent()};
}

/// Whether a stage is at most `steps` stages after a maximum of `length` terms, as it is if it reads a softmax.
bool follows_maximum(const TenExpr& stage, const Index& length, int steps) {
  return steps > 0 && std::ranges::any_of(producers_of(*stage.node()), [&](const TenExpr& producer) {
           const auto* compute = producer->as<Compute>();
           if (!compute) return false;
           const std::optional<Expr> reduction = main_reduction(compute->bodies);
           if (!reduction) return follows_maximum(producer, length, steps - 1);
           const auto& [axes, reducer] = *(*reduction)->as<node::Reduce>();
           return reducer->kind == Reducer::Kind::max && product(extents_of(axes)) == length;
         });
}

class Grouper {
 public:
  Grouper(const Graph& graph, const std::unordered_set<const TensorNode*>& pinned, const Target& target,
          Choices* choices)
      : target_(target), choices_(choices) {
    for (const TenExpr& output : graph.outputs) whole_.insert(output.node().get());
    for (auto tensor = graph.tensors.rbegin(); tensor != graph.tensors.rend(); ++tensor) {
      const auto* compute = (*tensor)->as<Compute>();
      const bool is_free =
          compute && !pinned.contains(tensor->node().get()) && !has_checks(*compute) && !needs_own_loops(*tensor);
      if (is_free && (join(*tensor) || start(*tensor))) {
        for (const Expr& read : reads_in(compute->bodies))
          readers_[read->as<node::Read>()->tensor.node().get()].emplace_back(*tensor, read);
      } else {
        for (const TenExpr& producer : producers_of(*tensor->node())) whole_.insert(producer.node().get());
      }
    }
  }

  Sites sites() {
    Sites sites;
    for (Draft& draft : drafts_) {
      const auto is_large = [](const Member& member) {
        return points_of(*member.stage->as<Compute>()) >= smallest_member;
      };
      const Chooser choose(choices_, draft.anchor());
      if (draft.members.size() == 1 ||
          !choose.whether("fusion", std::ranges::any_of(std::span(draft.members).subspan(1), is_large)))
        continue;
      const auto group = std::make_shared<Group>(size_tiles(draft, target_, choose));
      for (const auto& [stage, bands] : draft.members) {
        Site& site = sites[stage.node().get()] = {group, stage.same_as(draft.anchor())};
        for (const int axis : draft.tiled) site.tiled.push_back(bands.at(axis).axis);
      }
    }
    return sites;
  }

 private:
  struct Seat {
    std::size_t draft;
    std::size_t member;
  };

  /// A running reduction, a concatenation and a transposition each have a way to walk their tensor.
  static bool needs_own_loops(const TenExpr& stage) {
    const Compute& compute = *stage->as<Compute>();
    const std::optional<Expr> reduction = main_reduction(compute.bodies);
    if (compute.axes.empty() || estimate_points(compute.axes) == 0) return true;
    return reduction ? prefix_axis(*reduction, compute.axes).has_value()
                     : joined_axis(compute) || transposed_axis(compute);
  }

  bool start(const TenExpr& stage) {
    const Compute& compute = *stage->as<Compute>();
    Draft draft{{{stage}}};
    int end = stage.rank();
    if (const std::optional<Product> product = match_product(compute)) {
      const std::optional<ProductAxes> axes = axes_of_product(compute, *product);
      draft.is_attention = axes && follows_maximum(stage, axes->depth, 3);
      if (!axes || !is_thin(draft, axes->columns, axes->depth)) return false;
      draft.has_product = true;
      end = axes->rows + 1;
    } else if (!reduces_rows(compute)) {
      while (end > 0 && stage.shape()[end - 1] == 1) --end;
      end = std::max(end - 1, 0);
    }
    for (int axis = 0; axis < stage.rank(); ++axis) {
      if (stage.shape()[axis] == 1) continue;
      draft.members[0].bands.emplace(axis, Band{axis});
      if (axis < end) draft.tiled.push_back(axis);
    }
    if (draft.tiled.empty()) return false;
    seats_[stage.node().get()] = {drafts_.size(), 0};
    drafts_.push_back(std::move(draft));
    return true;
  }

  /// The band of a stage for one of the anchor's axes, if all of `reads` agree on one.
  std::optional<Band> band_for(int axis, std::span<const std::pair<TenExpr, Expr>> reads) const {
    std::optional<Following> all;
    std::int64_t beyond = 0;
    for (const auto& [reader, read] : reads) {
      const auto [draft, member] = seats_.at(reader.node().get());
      const Bands& bands = drafts_[draft].members[member].bands;
      const auto band = bands.find(axis);
      const std::optional<Following> one =
          band == bands.end() ? std::nullopt : following(read, reader.axis(band->second.axis));
      if (!one || (all && (one->dimension != all->dimension || one->step != all->step))) return std::nullopt;
      if (!all) all = one;
      all->offsets = {std::min(all->offsets.least, one->offsets.least), std::max(all->offsets.most, one->offsets.most)};
      beyond = std::max(beyond, band->second.halo * one->step);
    }
    const std::int64_t halo =
        beyond + std::max<std::int64_t>(all->offsets.most - all->offsets.least + 1 - all->step, 0);
    return halo <= tallest_halo ? std::optional(Band{all->dimension, halo}) : std::nullopt;
  }

  bool join(const TenExpr& stage) {
    const auto reads = readers_.find(stage.node().get());
    if (reads == readers_.end() || whole_.contains(stage.node().get())) return false;
    const std::size_t which = seats_.at(reads->second[0].first.node().get()).draft;
    const auto is_elsewhere = [&](const auto& read) { return seats_.at(read.first.node().get()).draft != which; };
    Draft draft = drafts_[which];
    const TenExpr anchor = draft.anchor();
    if (std::ranges::any_of(reads->second, is_elsewhere) || stage->region() != anchor->region() ||
        draft.members.size() > most_members)
      return false;

    Bands bands;
    for (const auto& [axis, own] : draft.members[0].bands) {
      if (const std::optional<Band> band = band_for(axis, reads->second)) bands.emplace(axis, *band);
    }
    draft.members.push_back({stage, bands});
    std::erase_if(draft.tiled, [&](int axis) { return !bands.contains(axis); });
    const auto with_halo = std::ranges::find_if(draft.tiled, [&](int axis) { return draft.halo(axis) > 0; });
    if (with_halo != draft.tiled.end()) draft.tiled.erase(with_halo + 1, draft.tiled.end());
    if (draft.tiled.empty() || !suits(draft, drafts_[which])) return false;
    seats_[stage.node().get()] = {which, draft.members.size() - 1};
    drafts_[which] = std::move(draft);
    return true;
  }

  /// Whether each read of a stage takes all of every axis after `row_axis`, as a product's packed panels need.
  bool is_read_in_whole_rows(const TenExpr& stage, int row_axis) const {
    return std::ranges::all_of(readers_.at(stage.node().get()), [&](const auto& use) {
      const auto& [reader, read] = use;
      for (int axis = row_axis + 1; axis < stage.rank(); ++axis) {
        const Expr& index = read->operands[axis];
        const auto is_all = [&](const Axis& own) {
          return index->index == Index(own->var) && own->range.begin == 0 && own.extent() == stage.shape()[axis];
        };
        if (stage.shape()[axis] != 1 && std::ranges::none_of(index->free_axes, is_all)) return false;
      }
      return true;
    });
  }

  /// Whether `draft` should have its last member. If that is a product, `draft` is told so.
  bool suits(Draft& draft, const Draft& before) const {
    const auto& [stage, bands] = draft.members.back();
    const Compute& compute = *stage->as<Compute>();
    const int row_axis = bands.at(draft.tiled.back()).axis;
    const auto is_later = [&](int axis) { return bands.at(axis).axis > row_axis; };
    if (std::ranges::any_of(draft.tiled, is_later)) return false;
    // Lanes run along the last axis, unless they run along a reduction or there is little to do.
    const bool is_heavy = points_of(compute) * 4 >= points_of(*draft.anchor()->as<Compute>());
    if (is_heavy && stage.shape().slice(row_axis + 1, stage.rank()).size() == 1 && !reduces_rows(compute) &&
        bytes_of(stage) * 2 > bytes_of(draft.anchor()))
      return false;
    if (const std::optional<Product> product = match_product(compute)) {
      const std::optional<ProductAxes> axes = axes_of_product(compute, *product);
      if (!axes || axes->rows != row_axis || !is_thin(draft, axes->depth, axes->columns) ||
          !is_read_in_whole_rows(stage, row_axis) || bytes_of(stage) < static_cast<double>(target_.l2_bytes))
        return false;
      draft.has_product = true;
    }
    if (draft.has_product &&
        (draft.halo(draft.tiled.back()) > 0 || (before.has_product && draft.tiled != before.tiled)))
      return false;
    // Larger tiles must be worth it, and leave enough for the threads.
    return draft.tiled == before.tiled || (is_heavy && draft.count(draft.tiled) >= fewest_tiles &&
                                           draft.footprint(draft.tiled) <= static_cast<double>(target_.l2_bytes));
  }

  const Target& target_;
  Choices* choices_;
  std::vector<Draft> drafts_;
  std::unordered_map<const TensorNode*, Seat> seats_;
  std::unordered_map<const TensorNode*, std::vector<std::pair<TenExpr, Expr>>> readers_;
  std::unordered_set<const TensorNode*> whole_;  ///< The stages that are needed outside any group.
};

}  // namespace
}  // namespace fusion

void Group::attach_members(Schedule& schedule) const {
  for (const TenExpr& member : members) {
    schedule[member].compute_at(*anchor, *tile_loop);
    if (strip_loop) schedule[member].store_at(*anchor, *strip_loop);
  }
}

Sites find_groups(const Function& function, const std::unordered_set<const TensorNode*>& pinned, const Target& target,
                  Choices* choices) {
  return fusion::Grouper(function.graph(), pinned, target, choices).sites();
}

}  // namespace tenloom
