#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "edsl/graph.hpp"
#include "edsl/names.hpp"

namespace tenloom::text {

/// The names that a function's text must steer round.
class Vocabulary {
 public:
  /// `functions` are those defined before it.
  explicit Vocabulary(const Graph& of, const std::unordered_set<std::string>& functions = {});

  const Graph& graph;

  bool is_dimension(const std::string& name) const { return dimensions_.contains(name); }
  bool is_tensor(const std::string& name) const { return tensors_.contains(name); }
  /// The opening of a call of a built-in function: "exp(".
  std::string call(std::string_view built_in) const;
  /// A constant, as a literal that reads back as the same value next to its own type.
  std::string literal(const Scalar& value) const;

 private:
  std::unordered_set<std::string> dimensions_;
  std::unordered_set<std::string> tensors_;
  std::unordered_set<std::string> functions_;
};

/// The names of the axes and loops of one stage, which differ from one another and from the dimensions.
class AxisNames {
 public:
  /// The stage's own `axes` get first pick, in order.
  AxisNames(const Vocabulary& vocabulary, std::span<const Axis> axes);

  /// The name of `axis`, which it gets now if it has none.
  const std::string& operator()(const Axis& axis);
  /// Gives `axis` this name, whatever else has it.
  void set(const Axis& axis, const std::string& name);
  /// A name that no axis has or will get.
  std::string take(const std::string& wanted);
  /// The text of an index over named axes.
  std::string spell(const Index& index) const;

 private:
  const Vocabulary* vocabulary_;
  UniqueNames taken_;
  std::unordered_map<Atom, std::string> names_;
};

/// The axes that a compute's text and its schedule's both name: its own, then those of its outer reductions.
std::vector<Axis> named_axes(const Compute& compute);

/// The text of one expression, or of a list of several. It is linear in the number of nodes, and nests only a little,
/// since shared and deep parts are named with `let`.
std::string print_expressions(std::span<const Expr> roots, const Vocabulary& vocabulary, AxisNames& names);

}  // namespace tenloom::text
