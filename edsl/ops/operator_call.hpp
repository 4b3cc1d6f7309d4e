#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tenloom/edsl/operators/options.hpp>
#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// One use of an operator. It checks the arguments, and refuses them in the operator's name.
struct OperatorCall {
  std::string name;
  std::vector<TenExpr> operands;

  /// Throws the Error "NAME of A and B: `reason`".
  [[noreturn]] void refuse(const std::string& reason, const std::string& help = {}) const;

  /// The name of a stage that leads up to the result: "NAME_`part`".
  std::string stage(std::string_view part) const;

  /// `given` as a position from 0 among `rank` axes.
  int axis(int given, int rank) const;
  /// The same for axes that must differ. They keep their order.
  std::vector<int> axes(const std::vector<int>& given, int rank) const;
  /// The same in rising order, or all the axes if there is no list.
  std::vector<int> sorted_axes(const AxisList& given, int rank) const;

  /// Refuses operands of different types.
  void check_same_types() const;
  /// Refuses operands that are not floats of one type.
  void check_floats() const;
  /// Refuses a shape with an extent that is surely negative.
  void check_extents(std::string_view option, const ShapeExpr& shape) const;
  /// Refuses a number below `least`, or so large that arithmetic on sizes could overflow.
  void check_range(std::string_view option, std::int64_t value, std::int64_t least) const;
  /// The same for each of `values`, which must suit that many axes.
  void check_range(std::string_view option, const PerAxis& values, std::int64_t least, int rank) const;

  /// `value` as a scalar of type `type`, which it must have unless it is a literal.
  Expr scalar(std::string_view option, const Expr& value, DType type) const;
};

}  // namespace tenloom
