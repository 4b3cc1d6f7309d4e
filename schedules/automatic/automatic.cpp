#include "schedules/automatic/automatic.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "schedules/automatic/contraction.hpp"
#include "schedules/automatic/plain_loops.hpp"
#include "schedules/automatic/reductions.hpp"
#include "schedules/automatic/rewrites.hpp"
#include "schedules/automatic/traffic.hpp"
#include "schedules/automatic/winograd/winograd.hpp"
#include "schedules/patterns.hpp"
#include "schedules/plan.hpp"
#include "schedules/refusals.hpp"

namespace tenloom {
namespace {

/// Half of a typical last-level cache, less room for the rest.
constexpr std::int64_t largest_cached_output = 15 << 20;

/// How many reads of each stage there are. The caller counts as two, since an output must be stored.
std::unordered_map<const TensorNode*, int> count_reads(const Graph& graph) {
  std::unordered_map<const TensorNode*, int> counts;
  for (const TenExpr& output : graph.outputs) counts[output.node().get()] += 2;
  for (const TenExpr& tensor : graph.tensors) {
    for (const TenExpr& producer : producers_of(*tensor.node())) ++counts[producer.node().get()];
  }
  return counts;
}

/// Rewrites and schedules a function, except for the stages that its user has scheduled.
class Scheduler {
 public:
  Scheduler(const Function& function, const Target& target, bool is_strict, Choices* choices = nullptr)
      : function_(function), recipe_{target, is_strict}, choices_(choices) {
    for (const TenExpr& tensor : function.graph().tensors) origins_[tensor.node().get()] = tensor.node().get();
  }

  /// Leaves a stage as it is. An `irregular` one is not stored in row-major order, or not at all.
  void leave(const TenExpr& stage, bool irregular) { left_[stage.node().get()] = irregular; }

  Schedule run() {
    simplify();
    merge_into_consumers();
    merge_side_by_side();
    if (left_.empty() && ChannelsLast::suits(function_)) move_channels_last();
    plan();

    Schedule schedule(function_);
    for (const Recipe::Step& step : recipe_.steps) step(schedule);
    for (const std::shared_ptr<Group>& group : groups_) group->attach_members(schedule);
    return schedule;
  }

  /// What has become of each of the first function's stages.
  const Replacements& outcome() const { return outcome_; }

 private:
  /// The stages that the user has scheduled, and those that they read.
  std::unordered_set<const TensorNode*> pinned() const {
    std::unordered_set<const TensorNode*> found;
    for (const auto& [stage, origin] : origins_) {
      if (!left_.contains(origin)) continue;
      found.insert(stage);
      for (const TenExpr& producer : producers_of(*stage)) found.insert(producer.node().get());
    }
    return found;
  }

  void simplify() {
    const std::unordered_set<const TensorNode*> kept = pinned();
    CommonStages common;
    rewrite(definitions_of(function_), [&](const TenExpr& original, const TenExpr& stage) {
      if (stage->as<Control>() && left_.empty()) return hoist_from_scan(stage);
      return stage->as<Compute>()
                 ? common(stage, outputs_.contains(original.node().get()) || kept.contains(original.node().get()))
                 : stage;
    });
  }

  /// Inlines, and then rewrites what is left of each stage, which only now shows all that it does.
  void merge_into_consumers() {
    Softmaxes softmaxes(recipe_.is_strict);
    rewrite(inline_producers(function_, pinned(), recipe_.target), [&](const TenExpr& original, const TenExpr& stage) {
      if (!stage->as<Compute>()) return stage;
      const std::optional<TenExpr> folded =
          outputs_.contains(original.node().get()) ? std::nullopt : fold_constant(stage);
      if (folded) return *folded;
      const TenExpr lifted = lift_reductions(stage);
      return softmaxes(recipe_.is_strict ? lifted : fold_scales(lifted));
    });
  }

  /// Merges siblings, and drops the copies that this leaves in their places.
  void merge_side_by_side() {
    rewrite(merge_siblings(function_, pinned()), [](const TenExpr& original, const TenExpr& stage) {
      const std::optional<TenExpr> source = source_of_copy(stage);
      return source && !source_of_copy(original) ? *source : stage;
    });
  }

  void move_channels_last() {
    ChannelsLast turn;
    rewrite(definitions_of(function_), [&](const TenExpr& original, const TenExpr& stage) {
      return stage->as<Compute>() ? turn(stage, outputs_.contains(original.node().get())) : stage;
    });
  }

  void plan() {
    const auto reads = count_reads(function_.graph());
    for (const TenExpr& tensor : function_.graph().tensors) {
      if (const auto* array = tensor->as<Array>()) recipe_.constant_bytes += array->size() * size_of(array->dtype());
    }
    const Sites sites = find_groups(function_, pinned(), recipe_.target, choices_);
    rewrite(definitions_of(function_), [&](const TenExpr& original, const TenExpr& stage) {
      if (const auto* scatter = stage->as<Scatter>()) inline_into(*scatter);
      if (!stage->as<Compute>()) return stage;
      const auto site = sites.find(original.node().get());
      recipe_.site = site == sites.end() ? Site() : site->second;
      recipe_.choose = Chooser(choices_, stage);
      if (recipe_.site.is_anchor) groups_.push_back(recipe_.site.group);
      if (std::optional<TenExpr> running = plan_prefix(stage, recipe_)) return *running;
      if (std::optional<TenExpr> tiled = plan_product(with_integers_paired(stage, recipe_))) return *tiled;
      if (main_reduction(stage->as<Compute>()->bodies)) return plan_reduction(stage, recipe_);
      const bool may_stream = outputs_.contains(original.node().get()) && reads.at(original.node().get()) == 2 &&
                              function_.graph().overwrites.empty();
      recipe_.steps.emplace_back(
          [stage, may_stream, site = recipe_.site, choose = recipe_.choose, this](Schedule& schedule) {
            schedule_plain_loops({schedule[stage], site}, recipe_.target, choose);
            if (may_stream) stream_if_large(schedule[stage], choose);
          });
      if (reads.at(original.node().get()) == 1 && !recipe_.site.group && !joined_axis(*stage->as<Compute>()))
        recipe_.read_once.insert(stage.node().get());
      return stage;
    });
  }

  std::optional<TenExpr> plan_product(const TenExpr& stage) {
    const std::optional<Product> product = match_product(*stage->as<Compute>());
    if (!product || (sweeps_matrix(*stage->as<Compute>(), recipe_.target) &&
                     std::ranges::none_of(product->sides, &Product::Side::is_constant)))
      return std::nullopt;
    if (const std::optional<Convolution> convolution = match_convolution(stage, *product)) {
      if (std::optional<TenExpr> faster = plan_winograd(*convolution, recipe_)) return faster;
      if (std::optional<TenExpr> direct = plan_direct(*convolution, recipe_)) return direct;
    }
    if (std::optional<TenExpr> by_taps = plan_filter_gradient(stage, *product, recipe_)) return by_taps;
    return plan_contraction(stage, *product, recipe_);
  }

  /// A large output will have left the cache before it is read, so reading its lines in to write them is a waste.
  void stream_if_large(Stage output, const Chooser& choose) const {
    const double bytes = estimate(output.tensor().shape().size().index(), HUGE_VAL) * size_of(output.tensor().dtype());
    const std::int64_t room = recipe_.target.l2_bytes;
    if (bytes < static_cast<double>(room)) return;
    const std::int64_t least =
        choose.among("bytes from which stores stream", std::min(24 * room, largest_cached_output), {room, 1024 * room});
    if (bytes >= static_cast<double>(least)) output.stream(least);
  }

  void inline_into(const Scatter& scatter) {
    std::vector<TenExpr> operands = scatter.indices;
    operands.push_back(scatter.values);
    for (const TenExpr& operand : operands) {
      if (!recipe_.read_once.contains(operand.node().get()) || has_checks(*operand->as<Compute>())) continue;
      // What reads the base had better finish first, so that the base can be changed in place.
      const auto is_base = [&](const TenExpr& producer) { return producer.same_as(scatter.base); };
      if (std::ranges::any_of(producers_of(*operand.node()), is_base)) continue;
      recipe_.steps.emplace_back([operand](Schedule& schedule) { schedule[operand].compute_inline(); });
    }
  }

  /// Replaces the function by one with these definitions, each passed through `change` unless it is to be left.
  void rewrite(const std::vector<Definition>& definitions, const Rewrite& change) {
    std::unordered_map<const TensorNode*, const TensorNode*> origins;
    outputs_.clear();
    for (const TenExpr& output : function_.outputs()) outputs_.insert(output.node().get());
    function_ = rebuild(function_, definitions, [&](const TenExpr& original, const TenExpr& stage) {
      const auto origin = origins_.find(original.node().get());
      const auto left = origin == origins_.end() ? left_.end() : left_.find(origin->second);
      const TenExpr result = left == left_.end() ? change(original, stage) : stage;
      if (left != left_.end() && left->second) recipe_.irregular.push_back(result);
      if (origin == origins_.end()) return result;
      outcome_.insert_or_assign(origin->second, result);
      origins.try_emplace(result.node().get(), origin->second);
      return result;
    });
    origins_ = std::move(origins);
  }

  Function function_;
  Recipe recipe_;
  Choices* choices_;
  /// The stages of the first function that stay as they are, and whether each is irregular.
  std::unordered_map<const TensorNode*, bool> left_;
  /// For a stage of the present function, the one of the first that it stands for.
  std::unordered_map<const TensorNode*, const TensorNode*> origins_;
  Replacements outcome_;
  std::unordered_set<const TensorNode*> outputs_;
  std::vector<std::shared_ptr<Group>> groups_;
};

bool is_made_by_primitive(const Plan& plan, int id) {
  return !plan.function.graph().names.contains(plan.stages[id].definition.tensor.node().get());
}

/// The stages that a primitive names as its own, or as the one with a loop.
std::vector<bool> find_named(const Plan& plan) {
  std::vector<bool> named(plan.stages.size());
  for (const Record& record : plan.records) {
    if (record.stage) named[*record.stage] = true;
  }
  for (int id = 0; id < std::ssize(plan.stages); ++id) {
    const StagePlan& stage = plan.stages[id];
    if (is_made_by_primitive(plan, id) || !stage.attached.empty() || !stage.stored.empty() || !stage.followers.empty())
      named[id] = true;
  }
  return named;
}

/// Puts the named stages of `from` into `to`, whose function has rewritten stages in place of those of `from`.
void transplant(const Plan& from, const std::vector<bool>& named, const Replacements& outcome, Plan& to) {
  std::vector<int> ids(from.stages.size(), -1);
  // A stage that a primitive made stands just before the one that it was made for.
  auto place = to.order.end();
  for (auto id = from.order.rbegin(); id != from.order.rend(); ++id) {
    if (!named[*id]) continue;
    const TenExpr tensor = replaced(from.stages[*id].definition.tensor, outcome);
    const bool is_made = is_made_by_primitive(from, *id);
    if (!is_made && !to.id_of(tensor))
      refuse("schedule stage " + from.stages[*id].name, "nothing reads it once the other stages are merged");
    ids[*id] = is_made ? to.add_stage(tensor, from.stages[*id].name) : *to.id_of(tensor);
    place = is_made ? to.order.insert(place, ids[*id]) : std::ranges::find(to.order, ids[*id]);
  }
  for (const int id : from.order) {
    if (!named[id]) continue;
    StagePlan& stage = to.stages[ids[id]] = from.stages[id];
    stage.definition.tensor = replaced(stage.definition.tensor, outcome);
    stage.definition.bodies = retargeted(stage.definition.bodies, outcome);
    for (Attached* loop :
         {std::get_if<Attached>(&stage.placement), stage.store ? std::get_if<Attached>(&*stage.store) : nullptr,
          stage.leader ? &*stage.leader : nullptr}) {
      if (loop) loop->owner = ids[loop->owner];
    }
    for (std::vector<int>* others : {&stage.attached, &stage.stored, &stage.followers}) {
      for (int& other : *others) other = ids[other];
    }
    for (Prefetch& prefetch : stage.prefetches) prefetch.source = replaced(prefetch.source, outcome);
  }
}

/// Schedules the stages that `partial` does not name. The others keep the loops that it gave them.
Schedule schedule_the_rest(const Schedule& partial, const Target& target, bool is_strict) {
  const Plan& plan = partial.plan();
  const std::vector<bool> named = find_named(plan);
  Scheduler scheduler(plan.function, target, is_strict);
  for (const int id : plan.order) {
    const StagePlan& stage = plan.stages[id];
    if (named[id])
      scheduler.leave(stage.definition.tensor,
                      !stage.layout.empty() || std::holds_alternative<Inlined>(stage.placement));
  }
  Schedule schedule = scheduler.run();
  transplant(plan, named, scheduler.outcome(), schedule.plan());
  return schedule;
}

}  // namespace

Schedule schedule_automatically(const Function& function, const Target& target, bool is_strict, Choices* choices) {
  return Scheduler(function, target, is_strict, choices).run();
}

Schedule whole_schedule(const Program& source, const Target& target, bool is_strict) {
  Schedule schedule =
      source.schedule() ? *source.schedule() : schedule_automatically(source.function(), target, is_strict);
  validate(schedule.plan());
  return schedule.plan().auto_rest ? schedule_the_rest(schedule, target, is_strict) : std::move(schedule);
}

}  // namespace tenloom
