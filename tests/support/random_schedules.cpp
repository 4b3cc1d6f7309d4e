#include <algorithm>

#include "edsl/traverse.hpp"
#include "schedules/patterns.hpp"
#include "schedules/plan.hpp"
#include "tests/support/random_programs.hpp"

namespace tenloom::testing {
namespace {

/// One random use of a primitive, with what usually goes with it. Most are meant to be legal.
class Move {
 public:
  Move(Schedule& schedule, Dice& dice)
      : schedule_(schedule),
        dice_(dice),
        chosen_(dice.pick(schedule.plan().stages)),
        stage_(schedule[chosen_.definition.tensor]),
        loops_(stage_.loops()) {}

  void make() {
    if (loops_.empty()) return void(stage_.compute_inline());
    const Axis axis = dice_.pick(loops_);
    if (accumulate() || partition()) return;
    switch (dice_.between(0, 23)) {
      case 0: return void(stage_.split(axis, factor()));
      case 1:
      case 2: return void(stage_.vectorize(stage_.split(axis, factor()).second));
      case 3: return void(stage_.fuse(axis, loops_[(*chosen_.position_of(axis) + 1) % loops_.size()]));
      case 4:
      case 5: return void(stage_.reorder({axis, dice_.pick(loops_)}));
      case 6: return void(stage_.parallel(axis));
      case 7: return void(stage_.unroll(stage_.split(axis, dice_.between(1, 4)).second));
      case 8: return tile(axis);
      case 9: return void(dice_.one_in(4) ? stage_.compute_root() : stage_.compute_inline());
      case 10: return maybe_attach(stage_.cache_read(source()));
      case 11: return maybe_attach(stage_.cache_write());
      case 12: return transform_layout();
      case 13: return tensorize();
      case 14:
      case 15: return rfactor();
      case 16: return compute_with();
      case 17: return void(stage_.prefetch(source(), axis, dice_.between(0, 3)));
      case 18: return dice_.one_in(2) ? schedule_.auto_rest() : void(stage_.stream());
      case 19:
      case 20: return roll();
      default: return attach(source());
    }
  }

 private:
  int factor() { return dice_.pick<int>({1, 2, 3, 4, 5, 7, 8, 8, 16, 19, 32}); }

  bool accumulate() {
    const std::optional<Expr> reduction = scheduled_reduction(chosen_, chosen_.definition.bodies);
    const auto along =
        std::ranges::find_if(loops_, [&](const Axis& axis) { return reduction && match_prefix(*reduction, axis); });
    if (along == loops_.end() || dice_.one_in(4)) return false;
    stage_.accumulate(*along);
    return true;
  }

  bool partition() {
    const Definition& definition = chosen_.definition;
    const auto has_pieces = [&](const Axis& axis) { return pieces_along(definition.bodies[0], axis).size() > 1; };
    const auto along = std::ranges::find_if(definition.axes, has_pieces);
    if (along == definition.axes.end() || chosen_.partitioned || dice_.one_in(2)) return false;
    stage_.partition(*along);
    return true;
  }

  TenExpr source() {
    const std::vector<Expr> reads = reads_in(chosen_.definition.bodies);
    return reads.empty() ? stage_.tensor() : dice_.pick(reads)->as<node::Read>()->tensor;
  }

  void tile(const Axis& axis) {
    const int side = dice_.pick<int>({2, 3, 4, 8});
    const auto [io, jo, ii, ji] = stage_.tile(axis, dice_.pick(loops_), side, dice_.pick<int>({4, 8}));
    if (dice_.one_in(2) && side < 8)
      stage_.unroll(ii).vectorize(ji);
    else if (dice_.one_in(2))
      stage_.parallel(stage_.fuse(io, jo));
  }

  /// At a loop of this stage, or of the one that this is inside.
  void attach(const TenExpr& producer) {
    const auto* outer = std::get_if<Attached>(&chosen_.placement);
    const StagePlan& owner =
        schedule_.plan().stages[outer && dice_.one_in(2) ? outer->owner : *schedule_.plan().id_of(stage_.tensor())];
    if (!owner.loops.empty()) schedule_[producer].compute_at(owner.definition.tensor, dice_.pick(owner.loops).axis);
  }

  void maybe_attach(const TenExpr& producer) {
    if (!dice_.one_in(3)) attach(producer);
  }

  void roll() {
    const TenExpr producer = dice_.one_in(3) ? stage_.cache_read(source()) : source();
    const int position = dice_.between(0, static_cast<int>(loops_.size()) - 1);
    schedule_[producer].compute_at(stage_.tensor(), loops_[position]);
    if (position == 0 || dice_.one_in(4))
      schedule_[producer].store_root();
    else
      schedule_[producer].store_at(stage_.tensor(), loops_[dice_.between(0, position - 1)]);
  }

  void rfactor() {
    std::erase_if(loops_, [](const Axis& axis) { return !axis->reduces; });
    if (loops_.empty()) return;
    Axis axis = dice_.pick(loops_);
    if (!dice_.one_in(4)) {
      const auto [outer, inner] = stage_.split(axis, factor());
      axis = dice_.one_in(2) ? outer : inner;
    }
    const TenExpr part = stage_.rfactor(axis);
    if (axis.extent().as_constant() && dice_.one_in(2)) schedule_[part].vectorize(schedule_[part].loop(axis.name()));
    if (dice_.one_in(2)) attach(part);
  }

  void compute_with() {
    for (const StagePlan& other : std::vector(schedule_.plan().stages)) {
      if (other.name == chosen_.name || other.definition.tensor.shape() != stage_.tensor().shape() || dice_.one_in(3))
        continue;
      Stage follower = schedule_[other.definition.tensor];
      if (const auto* at = std::get_if<Attached>(&chosen_.placement))
        follower.compute_at(schedule_.plan().stages[at->owner].definition.tensor, at->axis);
      return void(follower.compute_with(stage_.tensor(), dice_.pick(loops_)));
    }
  }

  void transform_layout() {
    std::vector<Expr> layout(chosen_.definition.axes.begin(), chosen_.definition.axes.end());
    if (layout.empty()) return;
    const int which = dice_.between(0, static_cast<int>(layout.size()) - 1);
    const int digit = dice_.pick<int>({2, 3, 8});
    layout.push_back(layout[which] % digit);
    layout[which] = layout[which] / digit;
    if (dice_.one_in(2)) std::swap(layout[0], layout[which]);
    stage_.transform_layout(layout);
  }

  void tensorize() {
    if (!chosen_.reduced.empty())
      stage_.tensorize(loops_[std::max<int>(0, static_cast<int>(loops_.size()) - dice_.between(1, 3))]);
  }

  Schedule& schedule_;
  Dice& dice_;
  StagePlan chosen_;
  Stage stage_;
  std::vector<Axis> loops_;
};

}  // namespace

Schedule random_schedule(const Function& function, Dice& dice) {
  Schedule schedule(function);
  for (int moves = dice.between(1, 14); moves > 0; --moves) {
    try {
      Schedule trial = schedule;
      Move(trial, dice).make();
      validate(trial.plan());
      schedule = std::move(trial);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refused move is simply not made.
    }
  }
  return schedule;
}

}  // namespace tenloom::testing
