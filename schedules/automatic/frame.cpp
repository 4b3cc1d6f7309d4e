#include "schedules/automatic/frame.hpp"

#include <algorithm>
#include <cmath>

#include "edsl/axes.hpp"
#include "schedules/axis_lists.hpp"

namespace tenloom {

Frame::Frame(Stage of, Site where) : stage(of), site(std::move(where)), spatial(stage.loops()) {
  const TenExpr tensor = stage.tensor();
  reduced.assign(spatial.begin() + tensor.rank(), spatial.end());
  spatial.erase(spatial.begin() + tensor.rank(), spatial.end());
  if (!site.group) return;
  Group& group = *site.group;
  if (!site.is_anchor) {
    group.members.push_back(tensor);
    return;
  }

  std::vector<Axis> tasks;
  const auto cut = [&](int position, std::int64_t size) {
    const auto [outer, inner] = stage.split(spatial[position], size);
    spatial[position] = inner;
    return outer;
  };
  for (const int position : site.tiled)
    tasks.push_back(cut(position, position != site.tiled.back() ? 1 : std::max(group.strip, group.rows)));
  if (group.columns > 0) tasks.push_back(cut(tensor.rank() - 1, group.columns));
  std::vector<Axis> order = tasks;
  if (group.strip > 0) group.tile_loop = order.emplace_back(cut(site.tiled.back(), group.rows));
  stage.reorder(chained({order, spatial}));
  const double work = group.work * static_cast<double>(std::max<std::int64_t>(group.strip, 1));
  (group.strip > 0 ? group.strip_loop : group.tile_loop) = share_among_threads(stage, tasks, work);
  group.anchor = tensor;
}

const Axis& Frame::loop(const Axis& axis) const {
  return spatial[position_in(stage.tensor()->as<Compute>()->axes, axis)];
}

std::optional<Axis> Frame::share(std::span<const Axis> loops, double work) {
  return site.group ? std::nullopt : share_among_threads(stage, loops, work);
}

Axis fuse_all(Stage stage, std::span<const Axis> loops) {
  Axis fused = loops[0];
  for (const Axis& loop : loops.subspan(1)) fused = stage.fuse(fused, loop);
  return fused;
}

std::optional<Axis> share_among_threads(Stage stage, std::span<const Axis> loops, double work) {
  if (loops.empty()) return std::nullopt;
  const Index count = product(extents_of(loops));
  if (count == 1 || (count.is_constant() && estimate(count) * work < 2 * smallest_task)) return loops.back();
  Axis fused = fuse_all(stage, loops);
  // Where the count is known only at the call, a small one should come to a single task, which runs inline.
  const double grain = std::ceil(smallest_task / std::max(work, 1.0));
  if (count.is_constant() || grain == 1) {
    stage.parallel(fused);
    return fused;
  }
  const auto [task, step] = stage.split(fused, static_cast<std::int64_t>(grain));
  stage.parallel(task);
  return step;
}

}  // namespace tenloom
