// Constants, conversions, and the other built-ins that belong to no family of the operator library.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "edsl/text/operator_rows.hpp"
#include "edsl/text/operators.hpp"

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

constexpr Operator basic_rows[] = {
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

}  // namespace

std::span<const Operator> basic_operators() { return basic_rows; }

}  // namespace tenloom::text
