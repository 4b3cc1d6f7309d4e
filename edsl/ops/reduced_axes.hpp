#pragma once

#include <functional>
#include <string>
#include <vector>

#include "edsl/ops/indexing.hpp"

namespace tenloom {

/// A shape, some of whose axes are reduced over. It makes the stages that have a value for each point of the others.
class ReducedAxes {
 public:
  /// The value of a stage, given indices into the whole shape and the axes among them that it must reduce over.
  using Rule = std::function<Expr(const Indices& point, const std::vector<Axis>& over)>;

  /// `axes` are positions from 0, in rising order.
  ReducedAxes(ShapeExpr shape, std::vector<int> axes);

  /// With `keepdims` the reduced axes stay, with extent 1.
  TenExpr stage(const std::string& name, const Rule& rule, bool keepdims = false) const;
  /// The stage that holds the mean of `value`, which takes indices into the whole shape.
  TenExpr mean(const std::string& name, const std::function<Expr(const Indices&)>& value, bool keepdims = false) const;

  /// The parts of a point in the whole shape. A stage without `keepdims` is read at the first.
  Indices kept(const Indices& point) const { return pick(point, kept_); }
  Indices reduced(const Indices& point) const { return pick(point, reduced_); }
  ShapeExpr kept_shape() const { return pick(shape_, kept_); }
  ShapeExpr reduced_shape() const { return pick(shape_, reduced_); }

 private:
  ShapeExpr shape_;
  std::vector<int> reduced_;
  std::vector<int> kept_;
};

}  // namespace tenloom
