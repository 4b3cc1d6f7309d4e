#include "edsl/reference/program.hpp"

#include <algorithm>
#include <unordered_map>

#include "edsl/traverse.hpp"

namespace tenloom::reference {
namespace {

Expr in_f64(const Expr& term) {
  return term->is(Op::mul) ? cast(f64, term->operands[0]) * cast(f64, term->operands[1]) : cast(f64, term);
}

/// `bodies` with each sum of `f32` taken in `f64` and then rounded.
std::vector<Expr> with_wide_sums(std::span<const Expr> bodies) {
  const auto rebuild = [](const Expr& expr, std::vector<Expr> operands) {
    const auto* reduce = expr->as<node::Reduce>();
    if (reduce && reduce->reducer->kind == Reducer::Kind::sum && expr.dtype() == f32) {
      return make_expr(f64, node::Reduce{reduce->axes, make_reducer(Reducer::Kind::sum, f64)}, {in_f64(operands[0])});
    }
    if (expr->as<node::Component>() && operands[0].dtype() != expr->operands[0].dtype()) {
      return cast(f32, make_expr(f64, expr->kind, std::move(operands)));
    }
    return with_operands(expr, std::move(operands));
  };
  return transform(bodies, rebuild, [](const Expr& expr) { return expr->has_reduction; });
}

class ProgramBuilder {
 public:
  ProgramBuilder(std::span<const Axis> axes, const Environment& environment) : axes_(axes), environment_(environment) {
    program_.registers = static_cast<int>(axes.size());
    program_.blocks.push_back({new_registers(1), 0, 1});
    scopes_.emplace_back();
  }

  Program build(std::span<const Expr> bodies) && {
    visit_later(bodies, top);
    while (!waiting_.empty()) {
      const Visit visit = waiting_.back();
      waiting_.pop_back();
      if (visit.inner)
        leave(*visit.expr, visit.block, *visit.inner);
      else if (!scopes_[visit.block].registers.contains(visit.expr->node()))
        enter(*visit.expr, visit.block);
    }
    program_.results = registers_of(bodies, top);
    return std::move(program_);
  }

 private:
  static constexpr int top = 0;
  using Registers = std::unordered_map<const ExprNode*, int>;

  /// What goes with a block. Two reductions over one axis have a block each, and both compute the nodes they share.
  struct Scope {
    int outer = top;
    std::optional<Axis> axis;
    Registers registers;
  };

  struct Visit {
    const Expr* expr;
    int block;
    std::optional<int> inner;  ///< Once the operands are done: the block from which they were visited.
  };

  int new_registers(std::size_t count) { return std::exchange(program_.registers, program_.registers + count); }

  /// The innermost block, from `block` outwards, in which `expr` can change.
  int home_of(const Expr& expr, int block) const {
    while (block != top && !contains(expr->free_axes, *scopes_[block].axis)) block = scopes_[block].outer;
    return block;
  }

  std::vector<int> registers_of(std::span<const Expr> exprs, int block) const {
    std::vector<int> registers;
    for (const Expr& expr : exprs) registers.push_back(scopes_[home_of(expr, block)].registers.at(expr.node()));
    return registers;
  }

  void visit_later(std::span<const Expr> exprs, int block) {
    for (auto expr = exprs.rbegin(); expr != exprs.rend(); ++expr) waiting_.push_back({&*expr, home_of(*expr, block)});
  }

  int open_loop(const Axis& axis, int outer) {
    const auto& [begin, end] = axis->range;
    program_.blocks.push_back({new_registers(1), environment_.value_of(begin), environment_.value_of(end)});
    scopes_.push_back({outer, axis});
    return static_cast<int>(scopes_.size()) - 1;
  }

  void enter(const Expr& expr, int block) {
    const auto* reduce = expr->as<node::Reduce>();
    int inner = block;
    if (reduce) {
      for (const Axis& axis : reduce->axes) inner = open_loop(axis, inner);
    }
    waiting_.push_back({&expr, block, inner});
    visit_later(expr->operands, inner);
    if (reduce) visit_later(reduce->reducer->identities, block);
  }

  void leave(const Expr& expr, int block, int inner) {
    std::vector<int> operands = registers_of(expr->operands, inner);
    const auto* reduce = expr->as<node::Reduce>();
    const int result =
        reduce ? add_reduction(*reduce->reducer, operands, block, inner) : add_node(expr, std::move(operands), block);
    scopes_[block].registers.emplace(expr.node(), result);
  }

  /// Closes the loops from `inner` out to `block`, and gives the first of the accumulators, which are consecutive.
  int add_reduction(const Reducer& reducer, std::span<const int> values, int block, int inner) {
    const int count = static_cast<int>(reducer.identities.size());
    const int first = new_registers(count);
    program_.blocks[block].steps.emplace_back(Assign{registers_of(reducer.identities, block), first});

    Registers known;
    const auto look_up = [&](std::span<const Expr> exprs) {
      std::vector<int> registers;
      for (const Expr& expr : exprs) registers.push_back(known.at(expr.node()));
      return registers;
    };
    for (const Expr& expr : post_order(reducer.combine)) {
      const auto* operand = expr->as<node::Operand>();
      known.emplace(expr.node(), !operand                    ? add_node(expr, look_up(expr->operands), inner)
                                 : operand->position < count ? first + operand->position
                                                             : values[operand->position - count]);
    }
    program_.blocks[inner].steps.emplace_back(Assign{look_up(reducer.combine), first});

    for (; inner != block; inner = scopes_[inner].outer) {
      program_.blocks[scopes_[inner].outer].steps.emplace_back(Repeat{inner});
    }
    return first;
  }

  /// The register of `expr`, which gets a step in `block` if it needs one.
  int add_node(const Expr& expr, std::vector<int> operands, int block) {
    if (const auto* component = expr->as<node::Component>()) return operands[0] + component->position;
    if (const auto* value = expr->as<node::AxisValue>()) {
      if (block != top) return program_.blocks[block].counter;
      const auto is_it = [&](const Axis& axis) { return axis.same_as(value->axis); };
      return static_cast<int>(std::ranges::find_if(axes_, is_it) - axes_.begin());
    }
    const int result = new_registers(1);
    std::vector<Step>& steps = program_.blocks[block].steps;
    if (const auto* constant = expr->as<node::Constant>()) {
      const auto as_word = [&]<class T>(T) { return to_word(constant->value.as<T>()); };
      program_.constants.emplace_back(result, visit_dtype(expr.dtype(), as_word));
    } else if (const auto* size = expr->as<node::SizeValue>()) {
      program_.constants.emplace_back(result, to_word(environment_.value_of(size->size)));
    } else if (const auto* read = expr->as<node::Read>()) {
      steps.emplace_back(Load{read->tensor, environment_.array_of(read->tensor), std::move(operands), result});
    } else {
      const TypedOp operation{std::get<node::Operation>(expr->kind).op, expr->operands.back().dtype(), expr.dtype()};
      steps.emplace_back(Apply{operation, std::move(operands), result});
    }
    return result;
  }

  std::span<const Axis> axes_;
  const Environment& environment_;
  Program program_;
  std::vector<Scope> scopes_;  ///< One for each block.
  std::vector<Visit> waiting_;
};

}  // namespace

Program make_program(const Compute& definition, const Environment& environment) {
  return ProgramBuilder(definition.axes, environment).build(with_wide_sums(definition.bodies));
}

}  // namespace tenloom::reference
