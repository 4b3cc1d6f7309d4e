#include "edsl/text/operators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include <tenloom/edsl/operators.hpp>

#include "edsl/text/call.hpp"

namespace tenloom::text {
namespace {

PerAxis per_axis(const Call& call, std::string_view parameter, std::int64_t fallback) {
  if (!call.has(parameter)) return fallback;
  const std::span<const Syntax> items = call.items(parameter);
  if (items.empty() || items.size() > 2)
    call->fail(call[parameter], fmt::format("{} is one number, or one for each of two axes", parameter));
  return {call->integer(items.front()), call->integer(items.back())};
}

/// `constant("w.npy")`, or `constant(f32, [2, 2], [1, 2, 3, 4])`.
Value make_constant_from(const Call& call) {
  const Syntax& source = call["source"];
  if (source.kind == Syntax::Kind::string) {
    if (call.has("shape") || call.has("values"))
      call->fail(source, "a constant from a file has the file's shape and values");
    return make_constant("constant",
                         call->blame(source, [&] { return call->surroundings().load_array(unquote(source)); }));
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

struct Operator {
  std::string_view name;
  std::string_view parameters;
  Value (*run)(const Call&);
};

constexpr Operator operators[] = {
    {"bitcast", "type x", [](const Call& call) { return convert(call, Op::bitcast); }},
    {"cast", "type x", [](const Call& call) { return convert(call, Op::cast); }},
    {"clamp", "x least most",
     [](const Call& call) {
       const Value above = apply_to_values(Op::max, std::array{call.value("x"), call.value("least")});
       return apply_to_values(Op::min, std::array{above, call.value("most")});
     }},
    {"constant", "source shape values", make_constant_from},
    {"conv2d_nchw", "x w stride padding dilation groups",
     [](const Call& call) -> Value {
       return conv2d_nchw(call.tensor("x"), call.tensor("w"),
                          {per_axis(call, "stride", 1), per_axis(call, "padding", 0), per_axis(call, "dilation", 1),
                           call.integer("groups", 1)});
     }},
    {"extent", "x axis",
     [](const Call& call) -> Value {
       return Expr(call.tensor("x").shape()[static_cast<int>(std::clamp<std::int64_t>(call.integer("axis"), -99, 99))]);
     }},
    {"matmul", "a b", [](const Call& call) -> Value { return matmul(call.tensor("a"), call.tensor("b")); }},
    {"pad", "x before after value",
     [](const Call& call) -> Value {
       return pad(call.tensor("x"),
                  {call.sizes("before"), call.sizes("after"), call.has("value") ? call->scalar(call["value"]) : 0});
     }},
    {"relu", "x",
     [](const Call& call) -> Value {
       const Value x = call.value("x");
       if (const auto* scalar = std::get_if<Expr>(&x)) return relu(*scalar);
       return relu(std::holds_alternative<TenExpr>(x) ? std::get<TenExpr>(x) : call.tensor("x"));
     }},
    {"saturate", "type x", [](const Call& call) { return convert(call, Op::saturate); }},
};

std::optional<DType> accumulator_type(const Call& call) {
  return call.has("dtype") ? std::optional(call->type(call["dtype"])) : std::nullopt;
}

Value reduce_with_own_rule(const Call& call, const std::vector<Axis>& axes) {
  const std::vector<Expr> results = reduce(call->scalars(call["values"]), axes, call->scalars(call["identities"]),
                                           [&](std::vector<Expr> both, const std::vector<Expr>& second) {
                                             both.insert(both.end(), second.begin(), second.end());
                                             return call->apply_map(call["combine"], both);
                                           });
  return results.size() == 1 ? Value(results[0]) : std::vector<Value>(results.begin(), results.end());
}

template <Expr (*Reduce)(const Expr&, const std::vector<Axis>&)>
Value reduce_with(const Call& call, const std::vector<Axis>& axes) {
  return Reduce(call->scalar(call["value"]), axes);
}

template <Expr (*Reduce)(const Expr&, const std::vector<Axis>&, std::optional<DType>)>
Value accumulate_with(const Call& call, const std::vector<Axis>& axes) {
  return Reduce(call->scalar(call["value"]), axes, accumulator_type(call));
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
  for (const Operator& row : operators) known.emplace_back(row.name);
  for (const Reduction& row : reductions) known.emplace_back(row.name);
  for (int op = 0; op < static_cast<int>(Op::truncating_div); ++op) known.emplace_back(info(static_cast<Op>(op)).name);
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
  if (const auto* row = std::ranges::find(operators, name, &Operator::name); row != std::end(operators)) {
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
