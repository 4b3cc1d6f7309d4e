#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <tenloom/detail/nodes.hpp>
#include <tenloom/edsl/expr.hpp>
#include <tenloom/edsl/shape.hpp>
#include <tenloom/runtime/array.hpp>

namespace tenloom {

/// A tensor expression. Like an Expr it is immutable and cheap to copy.
class TenExpr {
 public:
  explicit TenExpr(std::shared_ptr<const detail::TensorNode> node, int component = 0)
      : node_(std::move(node)), component_(component) {}

  /// Its name as it was given, the type of its elements, its extents and their number.
  const std::string& name() const;
  DType dtype() const;
  const ShapeExpr& shape() const;
  int rank() const { return shape().rank(); }
  /// Whether it is a placeholder that accepts crops.
  bool is_strided() const;
  /// An axis of a tensor that was made by `compute`, for use in a schedule; -1 is the last.
  Axis axis(int position) const;
  /// The axis of that name, spatial or reduced, for tensors whose axes an operator made.
  Axis axis(const std::string& name) const;

  /// An element: one integer for each axis.
  Expr operator()(const std::vector<Expr>& indices) const;
  template <std::convertible_to<Expr>... Indices>
  Expr operator()(const Indices&... indices) const {
    return (*this)(std::vector<Expr>{Expr(indices)...});
  }

  /// Whether one is a copy of the other. `==` builds a comparison instead.
  bool same_as(const TenExpr& other) const { return node_ == other.node_ && component_ == other.component_; }
  const detail::TensorNode* operator->() const { return node_.get(); }
  const std::shared_ptr<const detail::TensorNode>& node() const { return node_; }
  /// Which of the tensors that are made together this is, as by `compute_tuple`.
  int component() const { return component_; }

 private:
  std::shared_ptr<const detail::TensorNode> node_;
  int component_;
};

/// Of `placeholder`.
struct PlaceholderOptions {
  /// Whether it accepts crops and padded rows: arrays in which only the last axis need be contiguous.
  bool strided = false;
};

/// An input, whose elements are given at the call.
TenExpr placeholder(const std::string& name, DType type, const ShapeExpr& shape,
                    const PlaceholderOptions& options = {});

/// A tensor whose elements are known when the kernel is built. It keeps a copy of `values`.
TenExpr constant(const std::string& name, const Array& values);

/// The tensor whose element at each point is `element` of that point. `axis_names` may be empty.
TenExpr compute(const std::string& name, const ShapeExpr& shape, const std::vector<std::string>& axis_names,
                const std::function<Expr(const std::vector<Expr>&)>& element);

/// Tensors of one shape that are computed together, as one stage: `elements` gives a value for each name.
std::vector<TenExpr> compute_tuple(const std::vector<std::string>& names, const ShapeExpr& shape,
                                   const std::vector<std::string>& axis_names,
                                   const std::function<std::vector<Expr>(const std::vector<Expr>&)>& elements);

namespace detail {
[[noreturn]] void refuse_arity(const std::string& name, const ShapeExpr& shape, int arity);

template <class Element, class... Indices>
constexpr int arity_of() {
  if constexpr (std::invocable<Element, Indices...>)
    return sizeof...(Indices);
  else if constexpr (sizeof...(Indices) < max_rank)
    return arity_of<Element, Expr, Indices...>();
  else
    return -1;
}
}  // namespace detail

/// The same, where `element` takes one Expr for each axis, or a `std::vector<Expr>` of them all.
template <class Element>
TenExpr compute(const std::string& name, const ShapeExpr& shape, const Element& element) {
  constexpr int arity = detail::arity_of<Element>();
  if constexpr (arity < 0) {
    return compute(name, shape, {}, element);
  } else {
    if (arity != shape.rank()) detail::refuse_arity(name, shape, arity);
    return compute(name, shape, {}, [&]([[maybe_unused]] const std::vector<Expr>& point) -> Expr {
      return [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
        return element(point[Axes]...);
      }(std::make_index_sequence<arity>());
    });
  }
}

}  // namespace tenloom
