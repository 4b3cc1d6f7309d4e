#include "codegen/passes/math/expand.hpp"

#include <array>
#include <cmath>
#include <unordered_map>

#include "codegen/passes/math/functions.hpp"
#include "codegen/passes/math/interleave.hpp"
#include "codegen/passes/passes.hpp"
#include "codegen/rewriter.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

struct UnaryFunction {
  Op op;
  math::Number (*emit)(const math::Number&);
  bool has_f64;
};

constexpr auto unary_functions = std::to_array<UnaryFunction>({
    {Op::exp, math::exp, true},
    {Op::expm1, math::expm1, false},
    {Op::log, math::log, true},
    {Op::log1p, math::log1p, false},
    {Op::sin, math::sin, true},
    {Op::cos, math::cos, true},
    {Op::tanh, math::tanh, true},
    {Op::sigmoid, math::sigmoid, true},
    {Op::erf, math::erf, false},
    {Op::erfc, math::erfc, false},
});

const UnaryFunction* find_unary(Op op) {
  const auto* found = std::ranges::find(unary_functions, op, &UnaryFunction::op);
  return found == unary_functions.end() ? nullptr : found;
}

/// Upper bounds on the magnitudes of values, rounding and NaN aside, and their signs where those are plain. They spare
/// a chain of sines most of its branches.
class Bounds {
 public:
  double of(Value value) const { return bounds_.at(value.id); }
  bool is_never_positive(Value value) const { return signs_.contains(value.id) && signs_.at(value.id) < 0; }

  void note(const Define& define) {
    const double bound = match(
        define.computation, [](const Constant& constant) { return std::abs(constant.value.as<double>()); },
        [&](const Apply& apply) { return of(apply); }, [](const auto&) { return HUGE_VAL; });
    // Far below where an f32 overflows, since a product with a small number would not undo that.
    bounds_[define.value.id] = bound < 0x1p64 ? bound : HUGE_VAL;
    const auto* apply = std::get_if<Apply>(&define.computation);
    if (apply && apply->op == Op::abs) signs_[define.value.id] = 1;
    if (apply && apply->op == Op::neg && signs_.contains(apply->operands[0].id))
      signs_[define.value.id] = -signs_.at(apply->operands[0].id);
  }

 private:
  double of(const Apply& apply) const {
    const auto operand = [&](int position) { return of(apply.operands[position]); };
    switch (apply.op) {
      case Op::sin:
      case Op::cos:
      case Op::tanh:
      case Op::sigmoid: return 1;
      case Op::neg:
      case Op::abs: return operand(0);
      case Op::add:
      case Op::sub: return operand(0) + operand(1);
      case Op::mul: return operand(0) * operand(1);
      case Op::fma: return operand(0) * operand(1) + operand(2);
      default: return HUGE_VAL;
    }
  }

  std::unordered_map<int, double> bounds_;
  std::unordered_map<int, int> signs_;
};

math::Number expand(Rewriter& now, const Apply& apply, const Bounds& bounds, const Target& target) {
  const math::Number x(now.builder(), target, now(apply.operands[0]));
  if (apply.op == Op::pow) return math::pow(x, x.with(now(apply.operands[1])));
  if (apply.op == Op::exp && bounds.is_never_positive(apply.operands[0])) return math::exp_of_negative(x);
  const math::Number result = find_unary(apply.op)->emit(x);
  if (apply.op != Op::sin && apply.op != Op::cos) return result;
  return math::with_huge_angles(apply.op, x, bounds.of(apply.operands[0]), result);
}

}  // namespace

bool is_polynomial(Op op, DType type) {
  if (op == Op::pow) return type == f32;
  const UnaryFunction* function = find_unary(op);
  return function && (type == f32 || function->has_f64);
}

const Apply* polynomial_in(const Statement& statement) {
  const auto* define = std::get_if<Define>(&statement);
  const auto* apply = define ? std::get_if<Apply>(&define->computation) : nullptr;
  return apply && is_polynomial(apply->op, define->value.type.element) ? apply : nullptr;
}

Body expand_math(Body body, const Facts& facts, const Target& target) {
  bool has_any = false;
  for_each_statement(body, [&](Statement& statement) { has_any |= polynomial_in(statement) != nullptr; });
  if (!has_any) return body;
  interleave_chains(body);
  Bounds bounds;
  body = Rewriter::run(body, facts, [&](Rewriter& rewriter, const Statement& statement) {
    const auto* define = std::get_if<Define>(&statement);
    if (!define) return false;
    bounds.note(*define);
    const Apply* apply = polynomial_in(statement);
    if (apply) rewriter.bind(define->value, expand(rewriter, *apply, bounds, target).value());
    return apply != nullptr;
  });
  interleave_operations(body);
  return body;
}

}  // namespace tenloom::loops
