#include "schedules/refusals.hpp"

#include <fmt/format.h>

namespace tenloom {

void refuse(const std::string& action, const std::string& reason, const std::string& help, const text::Place& place) {
  place.fail(fmt::format("cannot {}: {}", action, reason), help);
}

void refuse_tensorize(const StagePlan& stage, const std::string& reason, const std::string& help) {
  refuse("tensorize " + describe(stage, *stage.tensorized), reason, help, stage.tensorize_place);
}

std::string describe(const StagePlan& stage, const Axis& axis) {
  return fmt::format("axis {} of stage {}", axis.name(), stage.name);
}

int require_loop(const StagePlan& stage, const Axis& axis, const std::string& action) {
  if (const std::optional<int> position = stage.position_of(axis)) return *position;
  std::string reason = fmt::format("{} is not one of its loops", axis.name());
  for (const auto& relation : stage.relations) {
    const auto* split = std::get_if<Split>(&relation);
    const auto* fuse = std::get_if<Fuse>(&relation);
    if (split && split->parent.same_as(axis)) {
      reason = fmt::format("{} was split into {} and {}", axis.name(), split->outer.name(), split->inner.name());
    } else if (fuse && (fuse->outer.same_as(axis) || fuse->inner.same_as(axis))) {
      reason = fmt::format("{} was fused into {}", axis.name(), fuse->fused.name());
    }
  }
  refuse(action, reason, list_loops(stage));
}

std::string list_loops(const StagePlan& stage) {
  std::vector<std::string> names;
  for (const Loop& loop : stage.loops) names.push_back(loop.axis.name());
  if (names.empty()) return fmt::format("{} has no loops", stage.name);
  return fmt::format("the loops of {} are {}", stage.name, fmt::join(names, ", "));
}

void require_short(const StagePlan& stage, const Loop& loop, std::optional<std::int64_t> most, const Index& extent) {
  const bool is_vector = loop.kind == LoopKind::vector;
  const std::int64_t limit = is_vector ? widest_vector : longest_unroll;
  if (most && *most <= limit) return;
  refuse(fmt::format("{} {}", is_vector ? "vectorize" : "unroll", describe(stage, loop.axis)),
         fmt::format("its extent {} is {}", to_string(extent),
                     most ? fmt::format("past the limit of {}", limit) : "not a constant"),
         fmt::format("split {} by a constant, and use the inner loop", loop.axis.name()), loop.place);
}

}  // namespace tenloom
