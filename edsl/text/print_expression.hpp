#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "edsl/graph.hpp"
#include "edsl/names.hpp"

namespace tenloom::text {

/// The names of the axes and loops of one stage, which differ from one another and from the dimensions.
class AxisNames {
 public:
  /// The stage's own `axes` get first pick, in order.
  AxisNames(const Graph& graph, std::span<const Axis> axes);

  /// The name of `axis`, which it gets now if it has none.
  const std::string& operator()(const Axis& axis);
  /// Gives `axis` this name, whatever else has it.
  void set(const Axis& axis, const std::string& name);
  /// A name that no axis has or will get.
  std::string take(const std::string& wanted) { return taken_.take(wanted); }
  /// The text of an index over named axes.
  std::string spell(const Index& index) const;

 private:
  UniqueNames taken_;
  std::unordered_map<Atom, std::string> names_;
};

/// The axes that a compute's text and its schedule's both name: its own, then those of its outer reductions.
std::vector<Axis> named_axes(const Compute& compute);

/// The text of one expression, or of a list of several. It is linear in the number of nodes, and nests only a little,
/// since shared and deep parts are named with `let`.
std::string print_expressions(std::span<const Expr> roots, const Graph& graph, AxisNames& names);

/// A constant, as a literal that reads back as the same value next to its own type.
std::string print_literal(const Scalar& value, const Graph& graph);

}  // namespace tenloom::text
