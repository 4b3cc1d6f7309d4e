// A carry has two slots, which take turns: a step reads one, and the stage that computes the next value writes straight
// into the other. Items and outputs are rows of their sequences. So a step copies only what no stage of it computes.
// A carry that is only scattered into has one slot, and a step touches just what it changes.

#include "edsl/control.hpp"

#include "codegen/lowering/agenda.hpp"
#include "codegen/lowering/produce.hpp"
#include "codegen/lowering/values.hpp"

namespace tenloom::loops {
namespace {

/// More steps than any loop will live to take.
constexpr std::int64_t endless = std::int64_t{1} << 60;

class ControlLowering {
 public:
  ControlLowering(Context& context, int id)
      : context_(context),
        builder_(context.builder),
        own_(components_of(context.definitions[id].tensor)),
        control_(*own_[0]->as<Control>()),
        regions_(control_.regions) {
    // The plan's operands are the ones that have homes.
    auto next = context.definitions[id].operands.begin();
    const auto take = [&](std::size_t count) {
      const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(count));
      return Tensors(first, next);
    };
    operands_ = take(control_.operands.size());
    for (Region& region : regions_) region.results = take(region.results.size());
  }

  void scan() {
    start_carries();
    const Var step("step");
    builder_.loop({step, {0, control_.length}}, [&] {
      const Index row = control_.reverse ? control_.length - 1 - step : step;
      const Region& body = regions_[0];
      std::vector<std::optional<View>> results = enter_step(step);
      for (std::size_t i = control_.carries; i < operands_.size(); ++i)
        bind(body.parameters[i], context_.view_of(operands_[i]).row(row));
      for (std::size_t i = control_.carries; i < body.results.size(); ++i)
        results.push_back(wanted(i) ? std::optional(wanted(i)->row(row)) : std::nullopt);
      for (std::size_t i = 0; i < control_.carries; ++i) {
        if (const std::optional<View> history = wanted(body.results.size() + i))
          copy(context_, carry_at(i, step), history->row(row), operands_[i]);
      }
      produce_region(context_, body, results);
    });
    finish_carries(control_.length);
  }

  void repeat() {
    start_carries();
    const Access taken{make_local("steps", i64, {1}), {0}};
    builder_.allocate(taken.buffer);
    const Var step("step");
    builder_.loop({step, {0, endless}}, [&] {
      const std::vector<std::optional<View>> results = enter_step(step);
      builder_.store(taken, builder_.index(step));
      builder_.leave(builder_.apply(Op::logical_not, {builder_.load(carry_at(0, step).at({}), {boolean})}));
      produce_region(context_, regions_[0], results);
    });
    finish_carries(builder_.let("steps", builder_.load(taken, {i64})));
  }

  void choice() {
    const Expr nearest = clamp(saturate(i64, operands_[0]()), 0, std::ssize(regions_) - 1);
    const Index chosen = builder_.let("chosen", ValueLowering(context_, {}).lower({&nearest, 1})[0]);
    std::vector<std::optional<View>> results;
    for (std::size_t i = 0; i < own_.size(); ++i) results.push_back(wanted(i));
    for (std::int64_t branch = 0; branch < std::ssize(regions_); ++branch) {
      builder_.branch(std::array{chosen - branch, branch - chosen}, [&] {
        const Region& region = regions_[branch];
        for (std::size_t i = 0; i < region.parameters.size(); ++i)
          bind(region.parameters[i], context_.view_of(operands_[i + 1]));
        produce_region(context_, region, results);
      });
    }
  }

 private:
  void bind(const TenExpr& parameter, View view) { context_.homes[parameter.node().get()].views = {std::move(view)}; }

  /// Where one of the node's own tensors goes, if anything reads it.
  std::optional<View> wanted(std::size_t position) const {
    const View view = context_.view_of(own_[position]);
    return view.buffer ? std::optional(view) : std::nullopt;
  }

  void start_carries() {
    for (std::size_t i = 0; i < control_.carries; ++i) {
      const TenExpr& parameter = regions_[0].parameters[i];
      Buffer& slots = slots_.emplace_back();
      if (regions_[0].results[i].same_as(parameter)) continue;
      const TenExpr& next = regions_[0].results[i];
      const auto is_next = [&](const TenExpr& result) { return result.same_as(next); };
      const bool is_in_place = std::ranges::count_if(regions_[0].results, is_next) == 1 &&
                               can_scatter_in_place(context_, regions_[0], next, parameter);
      slots = make_local(context_.plan.name_of(parameter), parameter.dtype(),
                         extents_of(ShapeExpr{is_in_place ? 1 : 2} + parameter.shape()));
      builder_.allocate(slots);
      copy(context_, context_.view_of(operands_[i]), carry_at(i, 0), parameter);
    }
  }

  /// Where a carry is after `steps` steps.
  View carry_at(std::size_t position, const Index& steps) const {
    return slots_[position] ? View{slots_[position], {steps % slots_[position]->extents[0]}}
                            : context_.view_of(operands_[position]);
  }

  /// Binds the carries, and says where their next values go.
  std::vector<std::optional<View>> enter_step(const Index& step) {
    std::vector<std::optional<View>> next;
    for (std::size_t i = 0; i < control_.carries; ++i) {
      bind(regions_[0].parameters[i], carry_at(i, step));
      next.emplace_back(carry_at(i, step + 1));
    }
    return next;
  }

  void finish_carries(const Index& steps) {
    for (std::size_t i = 0; i < control_.carries; ++i) {
      if (wanted(i)) copy(context_, carry_at(i, steps), *wanted(i), own_[i]);
    }
  }

  Context& context_;
  Builder& builder_;
  Tensors own_;
  const Control& control_;
  Tensors operands_;
  std::vector<Region> regions_;
  std::vector<Buffer> slots_;  ///< For each carry; none for one that never changes.
};

}  // namespace

void lower_control(Context& context, int id) {
  ControlLowering lowering(context, id);
  switch (context.definitions[id].tensor->as<Control>()->kind) {
    case Control::Kind::scan: return lowering.scan();
    case Control::Kind::repeat: return lowering.repeat();
    case Control::Kind::choice: return lowering.choice();
  }
}

}  // namespace tenloom::loops
