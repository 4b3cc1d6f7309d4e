#include "edsl/text/operators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "edsl/text/operator_rows.hpp"

namespace tenloom::text {
namespace {

/// `constant("w.npy")`, `constant("model.safetensors", "weight")` or `constant(f32, [2, 2], [1, 2, 3, 4])`.
Value make_constant_from(const Call& call) {
  const Syntax& source = call["source"];
  if (source.kind == Syntax::Kind::string) {
    const bool has_name = call.has("shape") && call["shape"].kind == Syntax::Kind::string;
    if ((call.has("shape") && !has_name) || call.has("values"))
      call->fail(source, "a constant from a file has the file's shape and values");
    const std::optional<std::string> name = has_name ? std::optional(unquote(call["shape"])) : std::nullopt;
    return make_constant("constant",
                         call->blame(source, [&] { return call->surroundings().load_array(unquote(source), name); }));
  }
  const DType type = call->type(source);
  std::vector<std::int64_t> shape;
  for (const Syntax& extent : call.items("shape")) shape.push_back(call->integer(extent));
  return visit_dtype(type, [&]<class T>(T) {
    std::vector<T> values;
    for (const Syntax& item : call.items("values")) {
      const Expr value = call->blame(item, [&] { return settle(call->scalar(item), type); });
      if (!value->as<node::Constant>() || value.dtype() != type)
        call->fail(item, fmt::format("expected a number of type {}", name_of(type)));
      values.push_back(value->as<node::Constant>()->value.as<T>());
    }
    const double wanted = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>());
    if (wanted != static_cast<double>(values.size())) {
      call->fail(call["values"],
                 fmt::format("shape [{}] needs {} values, but has {}", fmt::join(shape, ", "), wanted, values.size()));
    }
    return make_constant("constant", Array::of(shape, values));
  });
}

Value convert(const Call& call, Op op) {
  return apply_to_values(op, std::array{call.value("x")}, call->type(call["type"]));
}

constexpr Operator basic_operators[] = {
    {"bitcast", "type x", [](const Call& call) { return convert(call, Op::bitcast); }},
    {"cast", "type x", [](const Call& call) { return convert(call, Op::cast); }},
    {"clamp", "x least most",
     [](const Call& call) {
       const Value above = apply_to_values(Op::max, std::array{call.value("x"), call.value("least")});
       return apply_to_values(Op::min, std::array{above, call.value("most")});
     }},
    {"constant", "source shape values", make_constant_from},
    {"extent", "x axis",
     [](const Call& call) -> Value {
       return Expr(call.tensor("x").shape()[static_cast<int>(std::clamp<std::int64_t>(call.integer("axis"), -99, 99))]);
     }},
    {"saturate", "type x", [](const Call& call) { return convert(call, Op::saturate); }},
};

std::array<std::span<const Operator>, 5> all_operators() {
  return {basic_operators, movement_operators(), linear_operators(), network_operators(), reduction_operators()};
}

const Operator* find_operator(std::string_view name) {
  for (const std::span<const Operator> rows : all_operators()) {
    if (const auto row = std::ranges::find(rows, name, &Operator::name); row != rows.end()) return &*row;
  }
  return nullptr;
}

/// Whether this is `min(a, b)` or `max(a, b)`, rather than a reduction of the same name.
bool compares_operands(std::string_view name, std::span<const Syntax> arguments) {
  return (name == "min" || name == "max") && arguments.size() != 1 &&
         std::ranges::count(arguments, Syntax::Kind::option, &Syntax::kind) == 0;
}

Value reduce_with_own_rule(const Call& call, const std::vector<Axis>& axes) {
  const std::vector<Expr> results = reduce(call->scalars(call["values"]), axes, call->scalars(call["identities"]),
                                           [&](std::vector<Expr> both, const std::vector<Expr>& second) {
                                             both.insert(both.end(), second.begin(), second.end());
                                             return call->apply_map(call["combine"], both);
                                           });
  return one_or_tuple(results);
}

template <Expr (*Reduce)(const Expr&, const std::vector<Axis>&)>
Value reduce_with(const Call& call, const std::vector<Axis>& axes) {
  return Reduce(call->scalar(call["value"]), axes);
}

template <Expr (*Reduce)(const Expr&, const std::vector<Axis>&, std::optional<DType>)>
Value accumulate_with(const Call& call, const std::vector<Axis>& axes) {
  return Reduce(call->scalar(call["value"]), axes, call.type("dtype"));
}

struct Reduction {
  std::string_view name;
  std::string_view parameters;
  Value (*run)(const Call&, const std::vector<Axis>&);
};

constexpr Reduction reductions[] = {
    {"argmax", "value", reduce_with<argmax>},
    {"argmin", "value", reduce_with<argmin>},
    {"max", "value", reduce_with<max>},
    {"min", "value", reduce_with<min>},
    {"prod", "value dtype", accumulate_with<prod>},
    {"reduce", "values identities combine", reduce_with_own_rule},
    {"sum", "value dtype", accumulate_with<sum>},
};

[[noreturn]] void fail_unknown_function(Evaluator& evaluator, const Syntax& callee) {
  const std::string name = unquote(callee);
  if (evaluator.tensors.contains(name))
    evaluator.fail(callee, name + " is a tensor, not a function", fmt::format("read it as {}[...]", callee.text));
  if (std::ranges::count(reductions, name, &Reduction::name) > 0) {
    evaluator.fail(callee, name + " needs an axis to reduce over", fmt::format("as in {}(k: n, a[k])", name));
  }
  std::vector<std::string> known = evaluator.surroundings().functions();
  for (const std::span<const Operator> rows : all_operators()) {
    for (const Operator& row : rows) known.emplace_back(row.name);
  }
  for (const Reduction& row : reductions) known.emplace_back(row.name);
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
  const auto* row = std::ranges::find(reductions, call[0].text, &Reduction::name);
  if (row == std::end(reductions)) {
    std::vector<std::string> known;
    for (const Reduction& reduction : reductions) known.emplace_back(reduction.name);
    evaluator.fail(call, fmt::format("unknown reduction `{}`", call[0].text),
                   suggest(call[0].text, known, fmt::format("the reductions are {}", fmt::join(known, ", "))));
  }
  return evaluator.blame(call, [&] { return row->run(Call(evaluator, call[0], arguments, row->parameters), axes); });
}

}  // namespace tenloom::text
