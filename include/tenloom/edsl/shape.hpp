#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tenloom/detail/nodes.hpp>

namespace tenloom {

/// A size: a constant, a named dimension that is known only at the call, or arithmetic on those.
class DimExpr {
 public:
  /// A constant.
  template <std::integral T>
  DimExpr(T value) : DimExpr(from_constant(static_cast<std::int64_t>(value))) {}  // NOLINT(*-explicit-*)
  explicit DimExpr(const detail::Index& index);

  /// The value, if it depends on no named dimension.
  std::optional<std::int64_t> as_constant() const;
  const detail::Index& index() const { return *index_; }

 private:
  static DimExpr from_constant(std::int64_t value);
  std::shared_ptr<const detail::Index> index_;
};

/// The dimension of that name. One name is one dimension, wherever it is used.
DimExpr dim(const std::string& name);

/// `/` and `%` floor, and give 0 for a zero divisor.
DimExpr operator+(const DimExpr& a, const DimExpr& b);
DimExpr operator-(const DimExpr& a, const DimExpr& b);
DimExpr operator*(const DimExpr& a, const DimExpr& b);
DimExpr operator/(const DimExpr& a, const DimExpr& b);
DimExpr operator%(const DimExpr& a, const DimExpr& b);
DimExpr min(const DimExpr& a, const DimExpr& b);
DimExpr max(const DimExpr& a, const DimExpr& b);
/// Whether two sizes have the same normal form, as `n + n` and `2 * n` do.
bool operator==(const DimExpr& a, const DimExpr& b);
/// "2 * n + 1"
std::string to_string(const DimExpr& size);

/// The extents of a tensor, outermost first. A scalar's shape is empty.
class ShapeExpr {
 public:
  ShapeExpr() = default;
  ShapeExpr(std::initializer_list<DimExpr> extents) : extents_(extents) {}
  ShapeExpr(std::vector<DimExpr> extents) : extents_(std::move(extents)) {}  // NOLINT(*-explicit-*)

  /// The number of axes.
  int rank() const { return static_cast<int>(extents_.size()); }
  /// The extent of an axis; -1 is the last.
  const DimExpr& operator[](int axis) const;
  /// The extents of axes `first` up to but not including `last`.
  ShapeExpr slice(int first, int last) const;
  /// The number of elements.
  DimExpr size() const;

  /// A shape is a range of its extents.
  auto begin() const { return extents_.begin(); }
  auto end() const { return extents_.end(); }
  bool operator==(const ShapeExpr&) const = default;

 private:
  std::vector<DimExpr> extents_;
};

/// Concatenation.
ShapeExpr operator+(const ShapeExpr& a, const ShapeExpr& b);
/// "[n, 256]"
std::string to_string(const ShapeExpr& shape);

}  // namespace tenloom
