#include "edsl/text/operators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "edsl/text/operator_rows.hpp"

namespace tenloom::text {
namespace {

/// All the tables but that of the structural operators.
std::array<std::span<const Operator>, 5> plain_operators() {
  return {basic_operators(), movement_operators(), linear_operators(), network_operators(), reduction_operators()};
}

const Operator* find_row(std::span<const Operator> rows, std::string_view name) {
  const auto row = std::ranges::find(rows, name, &Operator::name);
  return row == rows.end() ? nullptr : &*row;
}

const Operator* find_operator(std::string_view name) {
  for (const std::span<const Operator> rows : plain_operators()) {
    if (const Operator* row = find_row(rows, name)) return row;
  }
  return find_row(structural_operators(), name);
}

/// Whether this is `min(a, b)` or `max(a, b)`, rather than a reduction of the same name.
bool compares_operands(std::string_view name, std::span<const Syntax> arguments) {
  return (name == "min" || name == "max") && arguments.size() != 1 &&
         std::ranges::count(arguments, Syntax::Kind::option, &Syntax::kind) == 0;
}

[[noreturn]] void fail_unknown_function(Evaluator& evaluator, const Syntax& callee) {
  const std::string name = unquote(callee);
  if (evaluator.tensors.contains(name))
    evaluator.fail(callee, name + " is a tensor, not a function", fmt::format("read it as {}[...]", callee.text));
  if (std::ranges::count(scalar_reductions(), name, &Reduction::name) > 0) {
    evaluator.fail(callee, name + " needs an axis to reduce over", fmt::format("as in {}(k: n, a[k])", name));
  }
  std::vector<std::string> known = evaluator.surroundings().functions();
  for (const std::span<const Operator> rows : plain_operators()) {
    for (const Operator& row : rows) known.emplace_back(row.name);
  }
  for (const Reduction& row : scalar_reductions()) known.emplace_back(row.name);
  for (const OpInfo& row : language_ops()) known.emplace_back(row.name);
  evaluator.fail(callee, fmt::format("unknown function `{}`", name),
                 suggest(name, known, "a function must be built in, or defined earlier in the text"));
}

}  // namespace

Value apply_to_values(Op op, std::span<const Value> operands, std::optional<DType> type) {
  std::vector<Expr> scalars;
  std::vector<std::variant<Expr, TenExpr>> mixed;
  for (const Value& operand : operands) {
    if (const auto* scalar = std::get_if<Expr>(&operand)) scalars.push_back(*scalar);
  }
  if (scalars.size() == operands.size()) return tenloom::apply(op, std::move(scalars), type);
  for (const Value& operand : operands) {
    if (const auto* scalar = std::get_if<Expr>(&operand))
      mixed.emplace_back(*scalar);
    else if (const auto* tensor = std::get_if<TenExpr>(&operand))
      mixed.emplace_back(*tensor);
    else
      throw Error(fmt::format("{} takes scalars and tensors, not a tuple", info(op).name),
                  "take it apart first: p, q = ...");
  }
  return apply_elementwise(op, mixed, type);
}

bool is_structural(std::string_view name) { return find_row(structural_operators(), name) != nullptr; }

Value call_operator(Evaluator& evaluator, const Syntax& call) {
  const Syntax& callee = call[0];
  const std::string name = unquote(callee);
  if (const Operator* row = find_operator(name); row && !compares_operands(name, call[1].children)) {
    return evaluator.blame(call, [&] { return row->run(Call(evaluator, callee, call[1].children, row->parameters)); });
  }
  const std::optional<DType> type = dtype_named(name);
  const std::optional<Op> op = type ? Op::cast : op_named(name);
  if (!op) fail_unknown_function(evaluator, callee);
  std::vector<Value> operands;
  for (const Syntax& argument : call[1].children) operands.push_back(evaluator.value(argument));
  return evaluator.blame(call, [&] { return apply_to_values(*op, operands, type); });
}

Value call_reduction(Evaluator& evaluator, const Syntax& call, const std::vector<Axis>& axes,
                     std::span<const Syntax> arguments) {
  const std::span<const Reduction> reductions = scalar_reductions();
  const auto row = std::ranges::find(reductions, call[0].text, &Reduction::name);
  if (row == reductions.end()) {
    std::vector<std::string> known;
    for (const Reduction& reduction : reductions) known.emplace_back(reduction.name);
    evaluator.fail(call, fmt::format("unknown reduction `{}`", call[0].text),
                   suggest(call[0].text, known, fmt::format("the reductions are {}", fmt::join(known, ", "))));
  }
  return evaluator.blame(call, [&] { return row->run(Call(evaluator, call[0], arguments, row->parameters), axes); });
}

}  // namespace tenloom::text
