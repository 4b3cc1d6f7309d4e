#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// Lowers expressions at one point of their axes. Every node but a repair is evaluated, lazy or not: a read that may be
/// out of bounds is masked by its own bounds test, and a check fails only where its value is used.
class ValueLowering {
 public:
  ValueLowering(Context& context, Point point)
      : context_(context), builder_(context.builder), point_(std::move(point)) {}

  /// Says what a Reduce node has come to, so that it is not lowered.
  void bind(const Expr& reduction, std::vector<Value> accumulators) {
    tuples_[reduction.node()] = std::move(accumulators);
  }

  /// `used` is the condition under which the results matter.
  std::vector<Value> lower(std::span<const Expr> roots, const Expr& used = true);
  /// The next accumulators of a reducer, from the present ones followed by its values.
  std::vector<Value> combine(const Reducer& reducer, std::vector<Value> operands);

 private:
  using Uses = std::unordered_map<const ExprNode*, Expr>;

  std::vector<Value> evaluate(std::span<const Expr> roots, const Uses& uses);
  Value evaluate(const Expr& expr);
  Value operation(const Expr& expr, Op op);
  Value read(const Expr& expr);
  Value repair(const Expr& expr);
  std::vector<Value> reduce(const Expr& expr, const Expr& used);
  Value is_inside(const Expr& index, const Index& extent);
  Value value_of(const Expr& expr);

  Context& context_;
  Builder& builder_;
  Point point_;
  std::vector<Value> operands_;  ///< Of a reducer.
  std::unordered_map<const ExprNode*, Value> values_;
  std::unordered_map<const ExprNode*, std::vector<Value>> tuples_;
  bool checks_ = true;
};

}  // namespace tenloom::loops
