#pragma once

#include <optional>
#include <span>

#include "edsl/conditions.hpp"
#include "edsl/traverse.hpp"

namespace tenloom::gradients {

/// For some elements of a tensor, the points that read each.
struct Inverse {
  /// The spatial axes of a stage with a place for each of those elements. They are the tensor's own, except that one
  /// which is read with a stride may be cut into a phase and a position.
  std::vector<Axis> axes;
  std::vector<Axis> summed;  ///< They run over the points that read one element.
  Conjunction conditions;    ///< Where there is such a point.
  std::vector<Index> point;  ///< That point.
  /// In terms of the tensor's own axes: which elements these are, and the place of each.
  Conjunction covers;
  std::vector<Index> place;
  bool is_cut = false;
};

/// When to cut an axis that is read with a stride. Its phases differ in how many taps of the window reach them.
enum class Cutting : std::uint8_t { if_windows_overlap, always };

/// Solves `indices = element` for the points of `domain`, if the indices are sums of multiples of axes, of their
/// quotients and of their remainders. `element` has the tensor's own axes. No element is covered twice.
std::optional<std::vector<Inverse>> invert(std::span<const Axis> domain, std::span<const Index> indices,
                                           const std::vector<Axis>& element, Cutting cutting);

}  // namespace tenloom::gradients
