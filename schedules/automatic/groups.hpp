#pragma once

// Fusion. A group is a stage, its anchor, whose loops are cut into tiles, and members that are computed afresh in each
// tile, so that they never leave the cache.

#include <memory>
#include <tenloom/schedules/schedule.hpp>
#include <unordered_map>
#include <unordered_set>

#include "edsl/nodes.hpp"
#include "runtime/target.hpp"
#include "schedules/automatic/choices.hpp"

namespace tenloom {

/// A tile has one index of each tiled axis but the last, and `rows` of that.
struct Group {
  std::int64_t rows = 1;
  /// If members are read at neighbouring rows: how many rows a task takes. They are then kept in rolling buffers.
  std::int64_t strip = 0;
  std::int64_t columns = 0;  ///< Above 0 if a strip takes only so much of the anchor's last axis.
  double work = 0;           ///< Of one tile, in simple operations.

  // What the stages say of themselves as they are scheduled.
  std::vector<TenExpr> members;
  std::optional<TenExpr> anchor;
  std::optional<Axis> tile_loop;
  std::optional<Axis> strip_loop;

  void attach_members(Schedule& schedule) const;
};

/// A stage's part in a group; or with no group, in none.
struct Site {
  std::shared_ptr<Group> group;
  bool is_anchor = false;
  std::vector<int> tiled;  ///< The positions of its own axes that go with the group's tiled ones.

  /// The site of a stage that does part of this one's work, and starts with the same axes.
  Site inside() const { return {group, false, tiled}; }
};

using Sites = std::unordered_map<const TensorNode*, Site>;

/// Groups the stages of `function`, except those that are `pinned`.
Sites find_groups(const Function& function, const std::unordered_set<const TensorNode*>& pinned, const Target& target,
                  Choices* choices);

}  // namespace tenloom
