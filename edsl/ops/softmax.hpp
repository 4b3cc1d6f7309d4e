#pragma once

#include <string>

#include "edsl/ops/operator_call.hpp"
#include "edsl/ops/reduced_axes.hpp"

namespace tenloom {

/// The first operand of a call, less its greatest element along an axis, which is the stage "NAME_max". Softmax is the
/// same for that as for the operand, and its exponentials cannot overflow.
class ShiftedLogits {
 public:
  ShiftedLogits(const OperatorCall& call, int axis);

  const ReducedAxes& axes() const { return axes_; }
  Expr operator()(const Indices& point) const;

  /// The stages "NAME_exp", "NAME_sum" and "NAME".
  TenExpr softmax() const;
  /// The stage "NAME_log_sum": the logarithm of the sum of the exponentials.
  TenExpr log_sum() const;

 private:
  OperatorCall call_;
  ReducedAxes axes_;
  TenExpr greatest_;
};

}  // namespace tenloom
