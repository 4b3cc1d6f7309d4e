#pragma once

#include <optional>
#include <span>

#include "edsl/conditions.hpp"
#include "edsl/traverse.hpp"

namespace tenloom::gradients {

/// For each element of a tensor, the points that read it.
struct Inverse {
  /// The spatial axes of a stage with a place for each element. They are the tensor's own, except that one which is
  /// read through strided windows is cut into a phase and a position.
  std::vector<Axis> axes;
  std::vector<Axis> summed;  ///< They run over the points that read one element.
  Conjunction conditions;    ///< Where there is such a point.
  std::vector<Index> point;  ///< That point.
  /// If any axis is cut: the tensor's own axes, and the place of that element.
  std::vector<Axis> own_axes;
  std::vector<Index> place;
};

/// Solves `indices = element` for the points of `domain`, if the indices are sums of multiples of axes, of their
/// quotients and of their remainders.
std::optional<Inverse> invert(std::span<const Axis> domain, std::span<const Index> indices, const ShapeExpr& shape);

}  // namespace tenloom::gradients
