#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "schedules/plan.hpp"
#include "schedules/refusals.hpp"

namespace tenloom {

std::vector<int> computation_order(const Plan& plan) {
  const auto follower =
      std::ranges::find_if(plan.stages, [](const StagePlan& stage) { return stage.leader.has_value(); });
  if (follower == plan.stages.end()) return plan.order;

  // A leader stands for its followers too, and is ready once all that any of them reads is done.
  const auto group_of = [&](int id) { return plan.stages[id].leader ? plan.stages[id].leader->owner : id; };
  std::vector<int> ranks(plan.stages.size());
  std::vector<int> waiting_for(plan.stages.size());
  std::vector<std::vector<int>> consumers(plan.stages.size());
  for (int rank = 0; rank < std::ssize(plan.order); ++rank) {
    const int id = plan.order[rank];
    ranks[id] = rank;
    for (const TenExpr& tensor : producers_of(plan.stages[id].definition)) {
      if (const std::optional<int> producer = plan.id_of(tensor)) {
        consumers[group_of(*producer)].push_back(group_of(id));
        ++waiting_for[group_of(id)];
      }
    }
  }
  std::set<int> ready;
  for (const int id : plan.order) {
    if (group_of(id) == id && waiting_for[id] == 0) ready.insert(ranks[id]);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    const int id = plan.order[ready.extract(ready.begin()).value()];
    order.push_back(id);
    std::ranges::copy(plan.stages[id].followers, std::back_inserter(order));
    for (const int consumer : consumers[id]) {
      if (--waiting_for[consumer] == 0) ready.insert(ranks[consumer]);
    }
  }
  for (const StagePlan& stage : plan.stages) {
    if (!stage.leader || waiting_for[stage.leader->owner] == 0) continue;
    refuse(fmt::format("compute stage {} with {}", stage.name, plan.stages[stage.leader->owner].name),
           "one of them needs the other to be finished first", "compute_at puts a producer inside its consumer's loops",
           stage.leader->place);
  }
  return order;
}

}  // namespace tenloom
