#pragma once

// What the public handles point to. Nodes never change once they are made.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include <tenloom/detail/nodes.hpp>
#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/expr.hpp>
#include <tenloom/edsl/tensor.hpp>

#include "edsl/index/index.hpp"
#include "edsl/op.hpp"
#include "edsl/scalar.hpp"

namespace tenloom {

using detail::apply;
using detail::apply_elementwise;
using detail::AxisNode;
using detail::ExprNode;
using detail::TensorNode;

struct detail::AxisNode {
  Var var;
  Range range;  ///< In terms of named dimensions only.
  bool reduces = false;
};

Axis make_axis(std::string name, Range range, bool reduces);
bool contains(std::span<const Axis> axes, const Axis& axis);
std::vector<Index> extents_of(std::span<const Axis> axes);
std::vector<Index> extents_of(const ShapeExpr& shape);

/// How a reduction combines values. It keeps one accumulator for each identity. In `combine`, Operand 0 and up are the
/// accumulators, followed by the values of the current point.
struct Reducer {
  /// `dot` sums the product of its two values with fused multiply-adds.
  enum class Kind : std::uint8_t { sum, prod, min, max, argmin, argmax, dot, custom };

  Kind kind;
  std::vector<Expr> identities;
  std::vector<Expr> combine;
};

namespace node {

/// A number whose type is not settled. It occurs only in expressions that are weak.
struct Literal {
  std::optional<__int128> whole;  ///< If it was written as an integer.
  double as_f64;
  float as_f32;  ///< Rounded from the number as written, not from `as_f64`.
};

struct Constant {
  Scalar value;
};

struct AxisValue {
  Axis axis;
};

struct SizeValue {
  Index size;
};

struct Operation {
  Op op;
};

/// An element of a tensor; the operands are its `i64` indices.
struct Read {
  TenExpr tensor;
  /// Whether it may be out of bounds where its value is not used. Set only in a Schedule's stages.
  bool speculative = false;
};

/// A tuple: the accumulators after reducing the operands over all points of `axes`. Only a Component refers to one.
struct Reduce {
  std::vector<Axis> axes;
  std::shared_ptr<const Reducer> reducer;
};

/// One result of its operand, which is a Reduce.
struct Component {
  int position;
};

/// A parameter of Reducer::combine.
struct Operand {
  int position;
};

/// Its first operand; but wherever that is used, the call fails unless the second lies from 0 up to `extent`. Only a
/// Schedule's stages have these.
struct Check {
  Index extent;
  std::string message;
};

}  // namespace node

struct detail::ExprNode {
  using Kind = std::variant<node::Literal, node::Constant, node::AxisValue, node::SizeValue, node::Operation,
                            node::Read, node::Reduce, node::Component, node::Operand, node::Check>;

  DType type;
  Kind kind;
  std::vector<Expr> operands;

  // The rest follows from the above, and make_expr fills it in.
  std::optional<Index> index;  ///< The value in normal form, if it is made of axes and sizes and cannot overflow.
  double magnitude = 0;        ///< With `index`: roughly how large the value can get.
  std::vector<Axis> free_axes;
  bool is_weak =
      false;  ///< Whether it can still take its neighbour's type, as `2`, `select(c, 0, 1)` or `sqrt(2.0)` can.
  bool has_reduction = false;
  bool has_check = false;
  bool has_half = false;
  bool is_in_region = false;  ///< Whether it reads a tensor that exists only inside a Region.

  template <class T>
  const T* as() const {
    return std::get_if<T>(&kind);
  }
  bool is(Op op) const { return as<node::Operation>() && as<node::Operation>()->op == op; }
};

/// The tensor of an expression that is a node::Read.
inline const TenExpr& tensor_of(const Expr& read) { return read->as<node::Read>()->tensor; }

/// A node as it stands, with no check of its types.
Expr make_expr(DType type, ExprNode::Kind kind, std::vector<Expr> operands = {});
Expr make_constant(const Scalar& value);
/// The expression of an index whose variables are named dimensions and those of `axes`.
Expr to_expr(const Index& index, std::span<const Axis> axes);

/// `expr` with its literals given the type `type`; or alone, their default. Anything that is not weak stays as it is.
Expr settle(const Expr& expr, DType type);
Expr settle(const Expr& expr);

/// The type of a sum or a product of values of type `type`, unless another is asked for.
constexpr DType default_total_type(DType type) { return !is_float(type) && size_of(type) <= 2 ? i64 : type; }
/// One of the built-in reducers, for values of type `type`. `first` is what `argmin` and `argmax` give if empty.
std::shared_ptr<const Reducer> make_reducer(Reducer::Kind kind, DType type, const Index& first = 0);
/// The accumulators that `reducer` leaves after taking `values` at every point of `axes`.
std::vector<Expr> reduce(const std::shared_ptr<const Reducer>& reducer, std::vector<Expr> values,
                         const std::vector<Axis>& axes);

/// A condition on named dimensions that a call must meet: at least one of `any_of` is at least 0.
struct SizeCondition {
  std::vector<Index> any_of;
  std::string message;
};

/// How each read of a compute is kept in bounds. Reads that are not listed are in bounds at every point.
struct ReadSafety {
  /// Reads that are in bounds wherever their value is used, provided that the listed axes are checked as they run.
  std::unordered_map<const ExprNode*, std::vector<int>> speculative;
  /// What the rest relies on.
  std::vector<SizeCondition> conditions;
};

struct Placeholder {
  bool strided = false;
};

struct Compute {
  std::vector<Axis> axes;
  std::vector<Expr> bodies;  ///< One for each tensor of the node.
  ReadSafety safety;
};

struct Scatter {
  TenExpr base;
  std::vector<TenExpr> indices;
  TenExpr values;
  std::optional<Op> combine;
  bool drops = false;
};

/// Tells regions apart. One that is inside another has the greater number.
using RegionId = std::int64_t;

/// A value that a control node supplies to each run of one of its regions.
struct RegionParameter {};

/// The body of a loop, or a branch. Its stages are those that depend on its parameters, and on none further in.
struct Region {
  RegionId id;
  std::vector<TenExpr> parameters;
  std::vector<TenExpr> results;
};

/// Runs regions. The operands, a region's parameters and results, and the node's own tensors are, in this order:
///
///   scan:    carries, sequences    carries, items    carries, outputs    carries, stacked outputs, stacked old carries
///   repeat:  carries               carries           carries             carries
///   choice:  selector, the rest    the rest          results             results
///
/// The old carries are those that each step was given. Like any tensor of a scan, they cost nothing unless read.
struct Control {
  enum class Kind : std::uint8_t { scan, repeat, choice };

  Kind kind;
  std::vector<TenExpr> operands;
  std::vector<Region> regions;
  std::size_t carries = 0;
  Index length;
  bool reverse = false;
};

/// One tensor, or several that are made together. Those of a compute have one shape.
struct detail::TensorNode {
  using Kind = std::variant<Placeholder, Array, Compute, Scatter, Control, RegionParameter>;

  std::vector<std::string> names;
  std::vector<ShapeExpr> shapes;
  std::vector<DType> types;
  Kind kind;
  std::vector<RegionId> regions;  ///< Those on whose parameters it depends, outermost first.

  /// Whether a call must work it out, rather than find it in memory.
  bool is_computed() const { return as<Compute>() || as<Scatter>() || as<Control>(); }
  /// The region in which it is computed, or 0 for none.
  RegionId region() const { return regions.empty() ? 0 : regions.back(); }

  template <class T>
  const T* as() const {
    return std::get_if<T>(&kind);
  }
};

/// The first tensor of a new node, whose `axes` are spatial and start at 0. Checks its use of axes, and its reads.
TenExpr make_compute(std::vector<std::string> names, std::vector<Axis> axes, std::vector<Expr> bodies);
/// The same, with the tensors after the first named `name_1` and so on.
TenExpr make_compute(const std::string& name, std::vector<Axis> axes, std::vector<Expr> bodies);
/// `stage` with other bodies over the same axes; `stage` itself if they are the same.
TenExpr with_bodies(const TenExpr& stage, std::vector<Expr> bodies);
/// Throws unless a tensor can have this name and this shape.
void check_name_and_shape(const std::string& name, const ShapeExpr& shape);
/// The first tensor of `node`, with its regions filled in unless it is a parameter. Checks only names and shapes.
TenExpr make_tensor(TensorNode node);

/// The first tensor of a node like that of `tensor`, whose first tensors have other names.
TenExpr renamed(const TenExpr& tensor, const std::vector<std::string>& names);

/// All the tensors of the node of `tensor`.
std::vector<TenExpr> components_of(const TenExpr& tensor);

/// The tensors that a scatter or a control node takes whole: its operands, and then the results of its regions.
std::vector<TenExpr> operands_of(const TensorNode& node);

/// The node of `tensor` with others of the same types and shapes in place of those.
TenExpr with_operands(const TenExpr& tensor, std::span<const TenExpr> operands);

/// What a node is made from, once for each use: the tensors that it reads, or its operands.
std::vector<TenExpr> producers_of(const TensorNode& node);

/// `scatter`, with any operation, which it checks. The stage is called `name`.
TenExpr make_scatter(const std::string& name, Scatter scatter);

/// A constant that shares `values`, which must never change.
TenExpr make_constant(std::string name, Array values);
/// Spatial axes for a shape, with default names if `names` is empty.
std::vector<Axis> make_axes(const ShapeExpr& shape, const std::vector<std::string>& names = {});

/// The variables that stand for the strides of each axis but the last of the strided argument `name`.
std::vector<Index> strides_named(const std::string& name, int rank);
/// Those of a strided placeholder. Any other tensor has none.
std::vector<Index> strides_of(const TenExpr& tensor);

/// "a: f32[n, 256]"
std::string describe(const TenExpr& tensor);

}  // namespace tenloom

template <>
struct std::hash<tenloom::TenExpr> {
  std::size_t operator()(const tenloom::TenExpr& tensor) const {
    return std::hash<const void*>{}(tensor.node().get()) + static_cast<std::size_t>(tensor.component());
  }
};

template <>
struct std::equal_to<tenloom::TenExpr> {
  bool operator()(const tenloom::TenExpr& a, const tenloom::TenExpr& b) const { return a.same_as(b); }
};
