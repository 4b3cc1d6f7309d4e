#pragma once

#include <functional>
#include <span>
#include <tenloom/edsl/control.hpp>

#include "edsl/jaxpr/values.hpp"
#include "edsl/ops/indexing.hpp"

namespace tenloom::jaxpr {

/// A scalar that is made of literals stays an expression, so that those who use it see the number.
using Value = std::variant<Expr, TenExpr>;
using Values = std::vector<Value>;

DType dtype_of(const Value& value);
ShapeExpr shape_of(const Value& value);
/// The element of `value` under `point` of a shape that it is stretched to.
Expr element_of(const Value& value, const ShapeExpr& whole, const Indices& point);
TenExpr to_tensor(const Value& value);
Tensors to_tensors(std::span<const Value> values);

/// An equation with the values of its operands. What asks for a parameter throws if that is missing or malformed.
struct Call {
  const Equation& equation;
  Values operands;
  /// The outputs of a jaxpr for these inputs.
  const std::function<Values(const Jaxpr&, Values)>& run;

  const std::string& name() const { return equation.primitive; }
  TenExpr tensor(std::size_t position) const { return to_tensor(operands.at(position)); }
  /// The declared type of the first output.
  DType result_type() const { return equation.outputs.at(0).type.dtype; }
  ShapeExpr result_shape() const { return shape_of(equation.outputs.at(0).type); }

  /// Whether a plain parameter is there, and is not null.
  bool has(const char* parameter) const;
  const Json& operator[](const char* parameter) const;
  const Jaxpr& body(const char* parameter) const;
  DType type(const char* parameter) const;
  bool flag(const char* parameter) const { return has(parameter) && (*this)[parameter].get<bool>(); }
};

DimExpr read_size(const Json& json);
ShapeExpr read_sizes(const Json& json);
/// A number from 0 up to but not including `end`.
int read_position(const Json& json, std::size_t end);
/// Different axes of a tensor of that rank.
std::vector<int> read_axes(const Json& json, int rank);
/// One size for each of `rank` axes.
ShapeExpr read_sizes(const Json& json, int rank);
/// A whole number of at least `least`.
std::int64_t read_count(const Json& json, std::int64_t least);

/// How a primitive is translated.
struct Primitive {
  static constexpr int any = -1;

  int operands;
  std::function<Values(const Call&)> translate;
};
using Primitives = std::map<std::string, Primitive, std::less<>>;

/// Each is in the file of its name.
void add_elementwise(Primitives& primitives);
void add_special_functions(Primitives& primitives);
void add_incomplete_functions(Primitives& primitives);
void add_movement(Primitives& primitives);
void add_reductions(Primitives& primitives);
void add_products(Primitives& primitives);
void add_windows(Primitives& primitives);
void add_indexing(Primitives& primitives);
void add_control(Primitives& primitives);

/// The primitive that applies `rule` to the elements of its operands, which are broadcast.
Primitive elementwise(int operands, std::function<Expr(const std::vector<Expr>&, const Call&)> rule);

/// The primitive that gives one tensor.
Primitive single(int operands, std::function<TenExpr(const Call&)> translate);

/// What the parameter "jaxpr" of a reduction makes of two tuples of scalars.
Combiner combiner_of(const Call& call);
/// The operands from `first` on, which must be literals.
std::vector<Expr> initial_values(const Call& call, std::size_t first);

/// The result of a call that is declared to have no elements, and should have the rank of its first operand.
TenExpr empty_result(const Call& call, DType type);

}  // namespace tenloom::jaxpr
