#include "tests/support/random_programs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "edsl/traverse.hpp"
#include "schedules/plan.hpp"

namespace tenloom::testing {
namespace {

class ProgramMaker {
 public:
  explicit ProgramMaker(Dice& dice) : dice_(dice), type_(dice.pick<DType>({f32, f32, f32, f64, i32, i16})) {
    for (const char* name : {"n", "m", "l"}) {
      extents_.push_back(dice.one_in(3) ? dim(name)
                                        : DimExpr(dice.one_in(4) ? dice.between(0, 3) : dice.between(4, 35)));
    }
    extents_.push_back(extents_[0] + dice.between(1, 3));
    extents_.emplace_back(dice.between(1, 5));
  }

  Function make() {
    for (int count = dice_.between(1, 2); count > 0; --count) add_input(shape());
    for (int count = dice_.between(1, 4); count > 0; --count) {
      const std::string name = fmt::format("s{}", tensors_.size());
      tensors_.push_back(dice_.one_in(5) ? contraction(name)
                                         : compute(name, shape(), {}, [&](const std::vector<Expr>& point) {
                                             std::vector<Axis> axes;
                                             axes.reserve(point.size());
                                             for (const Expr& axis : point) axes.push_back(axis->free_axes[0]);
                                             return clamp(value(axes, 3), -9, 9);
                                           }));
    }
    std::vector<TenExpr> outputs = {tensors_.back()};
    if (dice_.one_in(5)) outputs.push_back(dice_.pick(tensors_));
    return {"f", inputs_, outputs};
  }

 private:
  ShapeExpr shape() {
    std::vector<DimExpr> extents;
    for (int rank = dice_.pick<int>({0, 1, 1, 2, 2, 2, 2, 3}); rank > 0; --rank)
      extents.push_back(dice_.pick(extents_));
    return extents;
  }

  TenExpr add_input(const ShapeExpr& input_shape) {
    inputs_.push_back(placeholder(fmt::format("in{}", inputs_.size()), type_, input_shape));
    return tensors_.emplace_back(inputs_.back());
  }

  TenExpr source() { return dice_.one_in(2) ? tensors_.back() : dice_.pick(tensors_); }

  TenExpr contraction(const std::string& name) {
    const TenExpr left =
        tensors_.back().rank() >= 2 ? tensors_.back() : add_input({dice_.pick(extents_), dice_.pick(extents_)});
    const DimExpr columns = dice_.pick(extents_);
    const bool transposed = dice_.one_in(2);
    const TenExpr right =
        add_input(transposed ? ShapeExpr{columns, left.shape()[-1]} : ShapeExpr{left.shape()[-1], columns});
    const Axis k = reduce_axis("k", left.shape()[-1]);
    const bool has_epilogue = dice_.one_in(2);
    return compute(name, left.shape().slice(0, left.rank() - 1) + ShapeExpr{columns}, {}, [&](std::vector<Expr> point) {
      const Expr j = std::exchange(point.back(), k);
      const Expr total = sum(left(point) * (transposed ? right(j, k) : right(k, j)), {k}, type_);
      return has_epilogue ? clamp(total + cast(type_, j), -9, 9) : total;
    });
  }

  /// An index into `extent`. It adds to `inside` whatever must hold for the index to be in bounds.
  Expr index(const std::vector<Axis>& axes, const DimExpr& extent, Expr& inside) {
    std::vector<Axis> fitting = axes;
    std::erase_if(fitting, [&](const Axis& axis) { return axis.extent() != extent || axis->range.begin != 0; });
    if (!fitting.empty() && !dice_.one_in(3))
      return dice_.one_in(6) ? extent - 1 - dice_.pick(fitting) : Expr(dice_.pick(fitting));
    Expr at = cast(i64, dice_.between(-2, 2));
    for (int terms = axes.empty() ? 0 : dice_.between(1, 2); terms > 0; --terms) {
      const Axis axis = dice_.pick(axes);
      at = at + axis * dice_.pick<int>({1, 1, 1, 1, 2, 3, -1});
    }
    if (dice_.one_in(6)) at = at / dice_.between(2, 4);
    if (dice_.one_in(20)) at = at + cast(i64, read(axes));
    const int way = extent.as_constant() == 0 ? 0 : dice_.between(0, 3);
    if (way < 2) {
      inside = inside && at >= 0 && at < extent;
      return at;
    }
    if (!extent.as_constant()) inside = inside && Expr(extent) > 0;
    return way == 2 ? at % extent : clamp(at, 0, extent - 1);
  }

  Expr read(const std::vector<Axis>& axes) {
    const TenExpr tensor = source();
    Expr inside = true;
    std::vector<Expr> indices;
    for (const DimExpr& extent : tensor.shape()) indices.push_back(index(axes, extent, inside));
    const Expr element =
        inside->as<node::Constant>() ? tensor(indices) : select(inside, tensor(indices), dice_.between(0, 1));
    return tensor->as<Compute>() && tensor->as<Compute>()->bodies[0]->as<node::Component>() ? clamp(element, -9, 9)
                                                                                            : element;
  }

  Expr reduction(std::vector<Axis> axes, int depth) {
    std::vector<Axis> reduced;
    for (int count = axes.size() < 3 && dice_.one_in(3) ? 2 : 1; count > 0; --count) {
      const std::string name = fmt::format("r{}", axes.size());
      const DimExpr begin = dice_.one_in(6) ? 1 : 0;
      reduced.push_back(axes.emplace_back(
          reduce_axis(name, begin, begin + (axes.size() > 2 ? extents_.back() : dice_.pick(extents_)))));
    }
    Expr term = clamp(value(axes, depth - 1), -9, 9);
    switch (dice_.between(0, 6)) {
      case 0: return clamp(max(term, reduced), -9, 9);
      case 1: return cast(type_, argmin(term, reduced) % 7);
      case 2: return clamp(sum(select(reduced[0] <= dice_.pick(axes), term, 0), reduced, type_), -20, 20);
      default: return clamp(sum(term, reduced, type_), -20, 20);
    }
  }

  Expr value(const std::vector<Axis>& axes, int depth) {
    const int kind = depth == 0 ? 0 : dice_.between(0, 9);
    if (kind < 3) return read(axes);
    if (kind < 5 && axes.size() < 4) return reduction(axes, depth);
    const Expr a = value(axes, depth - 1);
    if (kind == 5 && !axes.empty()) return a + cast(type_, dice_.pick(axes) % 5);
    const Expr b = value(axes, depth - 1);
    if (kind == 6) return clamp(a * b, -20, 20);
    if (kind == 7) return select(a < b, a - 1, b);
    return a - b;
  }

  Dice& dice_;
  DType type_;
  std::vector<DimExpr> extents_;
  std::vector<TenExpr> inputs_;
  std::vector<TenExpr> tensors_;
};

/// Applies one primitive, and says which.
std::string random_step(Schedule& schedule, Dice& dice) {
  const Plan& plan = schedule.plan();
  const StagePlan chosen = dice.pick(plan.stages);
  Stage stage = schedule[chosen.name];
  std::vector<Axis> loops = stage.loops();
  std::vector<TenExpr> sources;
  for (const Expr& read : reads_in(chosen.definition.bodies)) sources.push_back(read->as<node::Read>()->tensor);
  const auto line = [&](const char* primitive, const auto&... arguments) {
    return fmt::format("{}.{}({})\n", chosen.name, primitive,
                       fmt::join(std::vector<std::string>{fmt::to_string(arguments)...}, ", "));
  };
  if (loops.empty()) return stage.compute_inline(), line("compute_inline");
  const int position = dice.between(0, static_cast<int>(loops.size()) - 1);
  const Axis& axis = loops[position];
  switch (dice.between(0, 13)) {
    case 0:
    case 1:
    case 2: {
      const int factor = dice.pick<int>({1, 2, 3, 4, 5, 7, 8, 8, 16, 19});
      const Axis inner = stage.split(axis, factor).second;
      const bool vectorizes = !axis->reduces && dice.one_in(2);
      if (vectorizes) stage.vectorize(inner);
      return line("split", axis.name(), factor) + (vectorizes ? line("vectorize", inner.name()) : "");
    }
    case 3:
      return stage.fuse(axis, loops[(position + 1) % loops.size()]),
             line("fuse", axis.name(), loops[(position + 1) % loops.size()].name());
    case 4:
    case 5: {
      const Axis other = dice.pick(loops);
      return stage.reorder({axis, other}), line("reorder", axis.name(), other.name());
    }
    case 6: return stage.parallel(axis), line("parallel", axis.name());
    case 7: return axis.extent().as_constant().value_or(9) > 8 ? "" : (stage.unroll(axis), line("unroll", axis.name()));
    case 8: return stage.compute_inline(), line("compute_inline");
    case 9: {
      const TenExpr source = sources.empty() ? stage.tensor() : dice.pick(sources);
      return stage.cache_read(source), line("cache_read", source.name());
    }
    case 10: {
      std::vector<Expr> layout(chosen.definition.axes.begin(), chosen.definition.axes.end());
      if (layout.empty()) return "";
      const int which = dice.between(0, static_cast<int>(layout.size()) - 1);
      const int factor = dice.pick<int>({2, 3, 8});
      layout.push_back(layout[which] % factor);
      layout[which] = layout[which] / factor;
      if (dice.one_in(2)) std::swap(layout[0], layout[which]);
      return stage.transform_layout(layout), line("transform_layout", which, factor);
    }
    case 11: return chosen.reduced.empty() ? "" : (stage.tensorize(axis), line("tensorize", axis.name()));
    default: {
      const TenExpr source = sources.empty() ? stage.tensor() : dice.pick(sources);
      const auto* attached = std::get_if<Attached>(&chosen.placement);
      const StagePlan& owner = attached && dice.one_in(2) ? plan.stages[attached->owner] : chosen;
      const Axis at = dice.pick(owner.loops).axis;
      schedule[source].compute_at(owner.definition.tensor, at);
      return fmt::format("{}.compute_at({}, {})\n", source.name(), owner.name, at.name());
    }
  }
}

}  // namespace

Function random_function(Dice& dice) { return ProgramMaker(dice).make(); }

Schedule random_schedule(const Function& function, Dice& dice, std::string& log) {
  Schedule schedule(function);
  for (int steps = dice.between(0, 16); steps > 0; --steps) {
    try {
      Schedule trial = schedule;
      const std::string line = random_step(trial, dice);
      validate(trial.plan());
      schedule = std::move(trial);
      log += line;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refused step is simply not taken.
    }
  }
  return schedule;
}

}  // namespace tenloom::testing
