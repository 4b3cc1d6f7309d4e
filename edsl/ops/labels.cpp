#include "edsl/ops/labels.hpp"

#include "edsl/ops/indexing.hpp"

namespace tenloom {

TenExpr checked_labels(const OperatorCall& call, const TenExpr& labels, const DimExpr& classes) {
  if (!is_integer(labels.dtype())) call.refuse("the labels must be integers", "cast them to i64");
  // A read is the one thing that can fail a call, so each label looks itself up.
  const TenExpr table = compute(call.stage("classes"), {classes}, [](const Expr& label) { return label; });
  return compute(call.stage("labels"), labels.shape(), {}, [&](const Indices& point) { return table(labels(point)); });
}

}  // namespace tenloom
