#include "edsl/jaxpr/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <tenloom/edsl/operators/creation.hpp>

#include "edsl/ops/broadcast.hpp"
#include "edsl/traverse.hpp"

namespace tenloom::jaxpr {
namespace {

[[noreturn]] void refuse(const std::string& wanted, const Json& found) {
  throw Error(fmt::format("expected {} among the parameters, but found {:.60}", wanted, found.dump()));
}

}  // namespace

DType dtype_of(const Value& value) {
  return std::visit([](const auto& either) { return either.dtype(); }, value);
}

ShapeExpr shape_of(const Value& value) {
  const auto* tensor = std::get_if<TenExpr>(&value);
  return tensor ? tensor->shape() : ShapeExpr();
}

Expr element_of(const Value& value, const ShapeExpr& whole, const Indices& point) {
  const auto* tensor = std::get_if<TenExpr>(&value);
  return tensor ? (*tensor)(broadcast_indices(tensor->shape(), whole, point)) : std::get<Expr>(value);
}

TenExpr to_tensor(const Value& value) {
  if (const auto* tensor = std::get_if<TenExpr>(&value)) return *tensor;
  const Expr& scalar = std::get<Expr>(value);
  if (std::ranges::any_of(post_order({&scalar, 1}),
                          [](const Expr& part) { return part->as<node::Operand>() != nullptr; }))
    throw Error("the jaxpr of a reduction may have only elementwise primitives of scalars");
  return make_compute("scalar", {}, {scalar});
}

Tensors to_tensors(std::span<const Value> values) {
  Tensors tensors;
  for (const Value& value : values) tensors.push_back(to_tensor(value));
  return tensors;
}

bool Call::has(const char* parameter) const {
  return equation.parameters.contains(parameter) && !(*this)[parameter].is_null();
}

const Json& Call::operator[](const char* parameter) const {
  const auto found = equation.parameters.find(parameter);
  if (found == equation.parameters.end()) throw Error(fmt::format("it lacks the parameter {}", parameter));
  return *found;
}

const Jaxpr& Call::body(const char* parameter) const {
  const auto found = equation.bodies.find(parameter);
  if (found == equation.bodies.end())
    throw Error(fmt::format("it needs a closed jaxpr as the parameter {}", parameter));
  return *found->second;
}

DType Call::type(const char* parameter) const {
  const Json& json = (*this)[parameter];
  const std::optional<DType> found = json.is_string() ? dtype_named(json.get<std::string>()) : std::nullopt;
  if (!found) refuse("a type", json);
  return *found;
}

DimExpr read_size(const Json& json) {
  if (json.is_string()) return parse_size(json.get<std::string>());
  if (!json.is_number_integer() || std::abs(json.get<double>()) > 0x1p60) refuse("a size", json);
  return json.get<std::int64_t>();
}

ShapeExpr read_sizes(const Json& json) {
  if (!json.is_array()) refuse("a list of sizes", json);
  std::vector<DimExpr> sizes;
  for (const Json& item : json) sizes.push_back(read_size(item));
  return sizes;
}

ShapeExpr read_sizes(const Json& json, int rank) {
  if (std::ssize(json) != rank) refuse(fmt::format("{} sizes", rank), json);
  return read_sizes(json);
}

std::int64_t read_count(const Json& json, std::int64_t least) {
  const std::optional<std::int64_t> count = read_size(json).as_constant();
  if (!count || *count < least || *count > INT32_MAX) refuse(fmt::format("a whole number of at least {}", least), json);
  return *count;
}

int read_position(const Json& json, std::size_t end) {
  if (!json.is_number_unsigned() || json.get<std::size_t>() >= end)
    refuse(fmt::format("a number from 0 that is less than {}", end), json);
  return json.get<int>();
}

std::vector<int> read_axes(const Json& json, int rank) {
  if (!json.is_array()) refuse("a list of axes", json);
  std::vector<int> axes;
  for (const Json& item : json) {
    const int axis = read_position(item, rank);
    if (is_among(axis, axes)) refuse("different axes", json);
    axes.push_back(axis);
  }
  return axes;
}

Primitive elementwise(int operands, std::function<Expr(const std::vector<Expr>&, const Call&)> rule) {
  return {operands, [rule = std::move(rule)](const Call& call) -> Values {
            ShapeExpr shape;
            for (const Value& operand : call.operands) {
              const ShapeExpr own = shape_of(operand);
              const std::optional<ShapeExpr> both = broadcast(shape, own);
              if (!both || (own.rank() != shape.rank() && own.rank() > 0 && shape.rank() > 0))
                throw Error(fmt::format("the shapes {} and {} do not broadcast", to_string(shape), to_string(own)));
              shape = *both;
            }
            const auto element = [&](const Indices& point) {
              std::vector<Expr> elements;
              for (const Value& operand : call.operands) elements.push_back(element_of(operand, shape, point));
              return rule(elements, call);
            };
            if (std::ranges::all_of(call.operands,
                                    [](const Value& operand) { return std::holds_alternative<Expr>(operand); }))
              return {settle(element({}))};
            return {compute(call.name(), shape, {}, element)};
          }};
}

Primitive single(int operands, std::function<TenExpr(const Call&)> translate) {
  return {operands, [translate = std::move(translate)](const Call& call) { return Values{translate(call)}; }};
}

Combiner combiner_of(const Call& call) {
  return [&call](const std::vector<Expr>& a, const std::vector<Expr>& b) {
    Values operands(a.begin(), a.end());
    operands.insert(operands.end(), b.begin(), b.end());
    std::vector<Expr> results;
    for (const Value& result : call.run(call.body("jaxpr"), operands)) {
      if (!std::holds_alternative<Expr>(result))
        throw Error("the jaxpr of a reduction must give scalars that depend only on its operands");
      results.push_back(std::get<Expr>(result));
    }
    return results;
  };
}

std::vector<Expr> initial_values(const Call& call, std::size_t first) {
  std::vector<Expr> values;
  for (const Value& value : std::span(call.operands).subspan(first)) {
    if (!std::holds_alternative<Expr>(value)) throw Error("its initial values must be literals");
    values.push_back(std::get<Expr>(value));
  }
  return values;
}

TenExpr empty_result(const Call& call, DType type) {
  const int rank = shape_of(call.operands[0]).rank();
  if (call.result_shape().rank() != rank) throw Error(fmt::format("its result must have rank {}", rank));
  return zeros(call.result_shape(), type);
}

}  // namespace tenloom::jaxpr
