#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tenloom/detail/nodes.hpp>
#include <tenloom/edsl/shape.hpp>
#include <tenloom/runtime/dtype.hpp>

namespace tenloom {

/// A loop variable: an axis of a `compute`, of a reduction, or one that a schedule made. Its name is only for printing.
class Axis {
 public:
  explicit Axis(std::shared_ptr<const detail::AxisNode> node) : node_(std::move(node)) {}

  const std::string& name() const;
  /// How many values it takes.
  DimExpr extent() const;
  /// Whether the two are one axis, and not just alike.
  bool same_as(const Axis& other) const { return node_ == other.node_; }
  const detail::AxisNode* operator->() const { return node_.get(); }

 private:
  std::shared_ptr<const detail::AxisNode> node_;
};

/// An axis to reduce over: from 0 to `extent`, or from `begin` to `end`, with the end excluded.
Axis reduce_axis(const std::string& name, const DimExpr& extent);
Axis reduce_axis(const std::string& name, const DimExpr& begin, const DimExpr& end);

/// A scalar expression. Expressions are immutable and share their parts, so copying one is cheap.
class Expr {
 public:
  // NOLINTBEGIN(*-explicit-*)
  /// A number is a literal, which takes the type of its neighbour; alone, it is `i64` or `f32`.
  template <class T>
    requires std::is_arithmetic_v<T>
  Expr(T value) : Expr(from_number(value)) {}
  /// Axes and sizes are `i64`.
  Expr(const Axis& axis);
  Expr(const DimExpr& size);
  // NOLINTEND(*-explicit-*)
  explicit Expr(std::shared_ptr<const detail::ExprNode> node) : node_(std::move(node)) {}

  /// The type of its value.
  DType dtype() const;
  /// Whether one is a copy of the other. `==` builds a comparison instead.
  bool same_as(const Expr& other) const { return node_ == other.node_; }
  const detail::ExprNode* operator->() const { return node_.get(); }
  const detail::ExprNode* node() const { return node_.get(); }

 private:
  template <class T>
  static Expr from_number(T value) {
    if constexpr (std::same_as<T, bool>)
      return from_bool(value);
    else if constexpr (std::floating_point<T>)
      return from_real(static_cast<double>(value));
    else if constexpr (std::is_signed_v<T>)
      return from_signed(value);
    else
      return from_unsigned(value);
  }
  static Expr from_bool(bool value);
  static Expr from_real(double value);
  static Expr from_signed(std::int64_t value);
  static Expr from_unsigned(std::uint64_t value);

  std::shared_ptr<const detail::ExprNode> node_;
};

/// Reductions of `value` over all points of `axes`, which come from `reduce_axis`. An empty one gives its identity.
///
/// `sum` and `prod` accumulate in `type`. By default that is the value's own, or `i64` for bool and 8 or 16 bits.
Expr sum(const Expr& value, const std::vector<Axis>& axes, std::optional<DType> type = {});
Expr prod(const Expr& value, const std::vector<Axis>& axes, std::optional<DType> type = {});
/// These give NaN if any value is NaN.
Expr min(const Expr& value, const std::vector<Axis>& axes);
Expr max(const Expr& value, const std::vector<Axis>& axes);
/// The place of the first NaN, or else of the first best value: the axis's value, or for several a row-major offset.
Expr argmin(const Expr& value, const std::vector<Axis>& axes);
Expr argmax(const Expr& value, const std::vector<Axis>& axes);

/// Merges two tuples of partial results into one.
using Combiner = std::function<std::vector<Expr>(const std::vector<Expr>& a, const std::vector<Expr>& b)>;

/// A reduction of the caller's own, over a tuple of `values`. Schedules may take the points in any order and grouping,
/// so `combine` must be associative and commutative, and must leave a tuple as it is when the other is `identities`.
/// Neither may read a tensor or use an axis.
std::vector<Expr> reduce(const std::vector<Expr>& values, const std::vector<Axis>& axes,
                         const std::vector<Expr>& identities, const Combiner& combine);

}  // namespace tenloom
