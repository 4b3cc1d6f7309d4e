// A reduction is carried in accumulators from one depth of the nest inwards:
//
//   accumulators = is_first ? identities : partial results
//   inner loops: accumulators = combine(accumulators, values)
//   if is_last: elements = bodies(accumulators), else: partial results = accumulators
//
// where is_first and is_last speak of the reduction loops outside that depth. Those always run at least once.

#include "codegen/lowering/stage.hpp"

#include <algorithm>
#include <bit>

#include "codegen/lowering/attachments.hpp"
#include "codegen/lowering/intent.hpp"
#include "codegen/lowering/regions.hpp"
#include "codegen/lowering/routines.hpp"
#include "codegen/lowering/values.hpp"
#include "edsl/index/integers.hpp"
#include "edsl/traverse.hpp"
#include "schedules/patterns.hpp"

namespace tenloom::loops {
namespace {

constexpr std::int64_t most_accumulators = 1024;
/// Serial spatial loops inside a reduction are unrolled, so that they accumulate in registers, up to this many copies.
constexpr std::int64_t most_unrolled_unasked = 16;

using Accesses = std::vector<Access>;

class StageLowering {
 public:
  StageLowering(Context& context, int id, const Box& region)
      : context_(context),
        builder_(context.builder),
        id_(id),
        region_(region),
        stage_(context.plan.stages[id]),
        definition_(context.definitions[id]),
        attachments_(context, id, nest_, region),
        reduction_(scheduled_reduction(stage_, definition_.bodies)) {
    if (reduction_) terms_ = stage_.running ? Terms{(*reduction_)->operands} : terms_of(*reduction_);
    nest_ = make_nest(stage_, region, terms_.where, builder_.facts());
    core_ = stage_.tensorized ? *stage_.position_of(*stage_.tensorized)
            : stage_.running  ? first_reduction_depth()
            : reduction_      ? accumulation_depth()
                              : nest_.size();
    if (reduction_) prepare_reduction();
  }

  /// Emits what lies inside the first `depth` loops, down to the core.
  void descend(int depth) {
    builder_.branch(guards_at(depth, false), [&] {
      attachments_.inside(depth, [&] {
        if (reduction_ && depth == std::min(first_reduction_depth(), core_)) place_partial_results(depth);
        if (depth < core_)
          open_with_attachments(depth, [&] { descend(depth + 1); });
        else if (stage_.tensorized)
          reduction_ ? call_tile() : call_packer(context_, id_, nest_, core_, intent(0));
        else if (reduction_)
          accumulate();
        else
          store_elements(ValueLowering(context_, nest_.point).lower(definition_.bodies));
      });
    });
  }

 private:
  const Reducer& reducer() const { return *(*reduction_)->as<node::Reduce>()->reducer; }

  int first_reduction_depth() const {
    return static_cast<int>(std::ranges::find_if(nest_.loops, &NestLoop::reduces) - nest_.loops.begin());
  }

  /// The outermost reduction loop inside which the elements are few, and need nothing that is computed further in.
  int accumulation_depth() const {
    std::vector<Expr> finish_reads =
        post_order(definition_.bodies, [&](const Expr& expr) { return !expr.same_as(*reduction_); });
    std::erase_if(finish_reads, [](const Expr& expr) { return !expr->as<node::Read>(); });
    const auto is_read_to_finish = [&](int id) {
      return std::ranges::any_of(
          finish_reads, [&](const Expr& read) { return context_.plan.id_of(read->as<node::Read>()->tensor) == id; });
    };
    int best = nest_.size();
    std::int64_t elements = 1;
    for (int depth = nest_.size() - 1; depth >= 0; --depth) {
      const NestLoop& loop = nest_.loops[depth];
      if (std::ranges::any_of(attached_at(context_, id_, nest_, depth + 1), is_read_to_finish)) break;
      if (loop.reduces())
        best = depth;
      else if (loop.kind == LoopKind::parallel || loop.most == 0 || loop.most > most_accumulators / elements)
        break;
      else
        elements *= loop.most;
    }
    return best;
  }

  void prepare_reduction() {
    std::int64_t copies = 1;
    for (const NestLoop& loop : std::span(nest_.loops).subspan(core_)) {
      if (!loop.reduces())
        copies *=
            loop.kind == LoopKind::vector ? ceil_div(loop.most, context_.target.lanes(reduction_->dtype())) : loop.most;
      if (copies == 0 || copies > most_unrolled_unasked) copies = most_unrolled_unasked + 1;
    }
    for (int depth = 0; depth < nest_.size(); ++depth) {
      NestLoop& loop = nest_.loops[depth];
      if (depth >= core_ && !loop.reduces() && loop.kind == LoopKind::serial && !stage_.tensorized &&
          copies <= most_unrolled_unasked) {
        loop.kind = LoopKind::unrolled;
        loop.range.end = min(loop.range.end, loop.most);
      }
      if (depth < core_ && loop.reduces()) outer_reductions_.push_back(&loop);
    }
  }

  /// The guards that become testable at `depth`. Those of the reduction wait for the core.
  Conjunction guards_at(int depth, bool reduces) const {
    Conjunction conditions;
    for (const Guard& guard : nest_.guards) {
      if (guard.reduces == reduces && (reduces ? std::max(guard.depth, core_) : guard.depth) == depth)
        conditions.push_back(guard.condition);
    }
    return conditions;
  }

  void open(const NestLoop& loop, const Builder::Emit& body) {
    builder_.loop({.var = loop.var, .range = loop.range, .kind = loop.kind, .reduces = loop.reduces()}, body);
  }

  void open_with_attachments(int depth, const Builder::Emit& body) {
    NestLoop& loop = nest_.loops[depth];
    if (depth < core_ && loop.reduces() && !builder_.facts().proves(loop.range.extent() - 1)) {
      nest_.guards.push_back({loop.range.end - 1 - loop.var, core_, true});
      loop.range.end = max(loop.range.end, loop.range.begin + 1);
    }
    attachments_.before_loop(depth);
    open(loop, body);
  }

  Accesses elements() const {
    Accesses accesses;
    for (int component = 0; component < std::ssize(definition_.bodies); ++component) {
      accesses.push_back(context_.home_of(definition_.tensor).at(component, nest_.point(definition_.axes)));
    }
    return accesses;
  }

  /// New buffers with an accumulator for each iteration of the spatial loops from `depth` inwards.
  Accesses allocate_accumulators(int depth, const std::string& suffix) {
    std::vector<const NestLoop*> loops;
    for (const NestLoop& loop : std::span(nest_.loops).subspan(depth)) {
      if (!loop.reduces()) loops.push_back(&loop);
    }
    const bool padded = !loops.empty() && loops.back()->kind == LoopKind::vector && depth == core_;
    std::vector<Index> extents;
    std::vector<Index> indices;
    for (const NestLoop* loop : loops) {
      extents.push_back(loop->most > 0 && loop->most <= widest_vector ? Index(loop->most)
                                                                      : max(loop->axis->range.extent(), 0));
      indices.emplace_back(loop->var);
    }
    if (padded) extents.back() = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(loops.back()->most));
    Accesses accesses;
    for (const Expr& identity : reducer().identities) {
      // A lone accumulator may stand inside a vector loop, and then each lane needs its own.
      const Buffer buffer = loops.empty() && depth == core_ && !tile_
                                ? make_buffer({stage_.name + suffix, identity.dtype(), Storage::variable})
                                : make_temporary(stage_.name + suffix, identity.dtype(), extents, padded);
      accesses.push_back({buffer, indices});
      builder_.allocate(accesses.back().buffer);
    }
    return accesses;
  }

  /// Partial results wait in the elements' own places if they can.
  void place_partial_results(int depth) {
    const bool types_agree = definition_.bodies.size() == 1 && reducer().identities.size() == 1 &&
                             definition_.bodies[0].dtype() == reduction_->dtype();
    // An output that overwrites an input holds the input until its element is finished, and a stream is written once.
    const bool is_free = types_agree && !elements()[0].buffer->may_alias && !stage_.streams;
    if (stage_.tensorized) {
      tile_.emplace(context_, id_, nest_, core_);
      in_place_ = is_free && tile_->can_write(elements()[0]);
    } else {
      in_place_ = is_free || outer_reductions_.empty();
    }
    partial_ = in_place_ ? elements() : allocate_accumulators(depth, "_partial");
  }

  std::vector<Value> load(const Accesses& accumulators) {
    std::vector<Value> values;
    for (const Expr& identity : reducer().identities)
      values.push_back(builder_.load(accumulators[values.size()], {identity.dtype()}));
    return values;
  }

  void store(const Accesses& accesses, std::span<const Value> values) {
    for (std::size_t i = 0; i < accesses.size(); ++i) builder_.store(accesses[i], values[i]);
  }

  std::shared_ptr<const Intent> intent(int component, const View* mirror = nullptr) const {
    return intent_of(context_, id_, region_, component, [&](const std::vector<Index>& point) {
      return mirror ? mirror->at(point) : context_.home_of(definition_.tensor).at(component, point);
    });
  }

  void store_elements(std::span<const Value> values) {
    const Accesses places = elements();
    for (int component = 0; component < std::ssize(places); ++component)
      builder_.store(places[component], values[component], intent(component));
    for (const auto& [component, view] : context_.home_of(definition_.tensor).mirrors)
      builder_.store(view.at(nest_.point(definition_.axes)), values[component], intent(component, &view));
  }

  /// Runs `body` for each element that the core holds.
  void for_each_element(int depth, const Builder::Emit& body) {
    if (depth == nest_.size()) return body();
    const auto inside = [&] {
      builder_.branch(guards_at(depth + 1, false), [&] { for_each_element(depth + 1, body); });
    };
    if (nest_.loops[depth].reduces())
      inside();
    else
      open(nest_.loops[depth], inside);
  }

  /// How many steps of the outer reduction loops are behind, and how many ahead: each 0 just if none is.
  std::pair<Index, Index> progress() const {
    std::pair<Index, Index> steps;
    for (const NestLoop* loop : outer_reductions_) {
      steps.first += loop->var - loop->range.begin;
      steps.second += loop->range.end - 1 - loop->var;
    }
    return steps;
  }

  void finish(const Accesses& accumulators) {
    ValueLowering values(context_, nest_.point);
    values.bind(*reduction_, load(accumulators));
    store_elements(values.lower(definition_.bodies));
  }

  /// Whether the stage is its reduction and nothing more, so that a partial result in place is already finished.
  bool finishes_in_place() const {
    return in_place_ && definition_.bodies[0]->as<node::Component>() && reducer().identities.size() == 1 &&
           definition_.bodies.size() == 1 && context_.home_of(definition_.tensor).mirrors.empty();
  }

  void accumulate() {
    const Accesses accumulators = allocate_accumulators(core_, "_total");
    const auto each = [&](const Builder::Emit& body) { return [this, body] { for_each_element(core_, body); }; };
    const auto [behind, ahead] = progress();
    builder_.branch(std::array{-behind},
                    each([&] { store(accumulators, ValueLowering(context_, {}).lower(reducer().identities)); }),
                    each([&] { store(accumulators, load(partial_)); }));
    update(core_, accumulators);
    if (stage_.running) return;
    builder_.branch(std::array{finishes_in_place() ? 0 : -ahead}, each([&] { finish(accumulators); }),
                    each([&] { store(partial_, load(accumulators)); }));
  }

  void update(int depth, const Accesses& accumulators) {
    builder_.branch(guards_at(depth, true), [&] {
      if (depth < nest_.size()) {
        return open_with_attachments(depth, [&] {
          builder_.branch(guards_at(depth + 1, false),
                          [&] { attachments_.inside(depth + 1, [&] { update(depth + 1, accumulators); }); });
        });
      }
      const auto uses = find_uses(definition_.bodies, true, leads_to_check);
      ValueLowering lowering(context_, nest_.point);
      const std::vector<Value> values =
          lowering.lower(terms_.values, uses.contains(reduction_->node()) ? uses.at(reduction_->node()) : Expr(true));
      std::vector<Value> operands = load(accumulators);
      operands.insert(operands.end(), values.begin(), values.end());
      if (stage_.running && stage_.running->is_exclusive) finish(accumulators);
      store(accumulators, lowering.combine(reducer(), std::move(operands)));
      if (stage_.running && !stage_.running->is_exclusive) finish(accumulators);
    });
  }

  void call_tile() {
    const std::pair<Index, Index> steps = progress();
    tile_->emit(match_sum_of_products(*reduction_)->values, partial_[0], steps.first, guards_at(core_, true));
    if (finishes_in_place()) return;
    builder_.branch(std::array{-steps.second}, [&] { tile_->for_each_element([&] { finish(partial_); }); });
  }

  Context& context_;
  Builder& builder_;
  int id_;
  const Box& region_;
  const StagePlan& stage_;
  const Definition& definition_;
  Nest nest_;
  Attachments attachments_;
  int core_;  ///< The depth at which the accumulators, a runtime kernel, or for a plain stage the stores take over.

  std::optional<Expr> reduction_;
  Terms terms_;
  std::vector<const NestLoop*> outer_reductions_;
  Accesses partial_;
  bool in_place_ = false;
  std::optional<TileCall> tile_;
};

}  // namespace

void lower_stage(Context& context, int id, const Box& region) { StageLowering(context, id, region).descend(0); }

}  // namespace tenloom::loops
