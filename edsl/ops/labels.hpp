#pragma once

#include "edsl/ops/operator_call.hpp"

namespace tenloom {

/// `labels` as `i64`, in the stage "NAME_labels", which fails the call unless each is from 0 up to `classes`.
TenExpr checked_labels(const OperatorCall& call, const TenExpr& labels, const DimExpr& classes);

}  // namespace tenloom
