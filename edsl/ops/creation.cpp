#include <tenloom/edsl/operators/creation.hpp>

#include <tenloom/edsl/arithmetic.hpp>

#include "edsl/ops/indexing.hpp"
#include "edsl/ops/labels.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom {
namespace {

TenExpr filled(const OperatorCall& call, const ShapeExpr& shape, const Expr& value, DType type) {
  call.check_extents("the shape", shape);
  const Expr element = call.scalar("value", value, type);
  return compute(call.name, shape, {}, [&](const Indices&) -> const Expr& { return element; });
}

}  // namespace

TenExpr full(const ShapeExpr& shape, const Expr& value, std::optional<DType> dtype) {
  return filled({"full"}, shape, value, dtype.value_or(value.dtype()));
}
TenExpr zeros(const ShapeExpr& shape, DType dtype) { return filled({"zeros"}, shape, 0, dtype); }
TenExpr ones(const ShapeExpr& shape, DType dtype) { return filled({"ones"}, shape, 1, dtype); }

TenExpr full_like(const TenExpr& x, const Expr& value) {
  return filled({"full_like", {x}}, x.shape(), value, x.dtype());
}
TenExpr zeros_like(const TenExpr& x) { return filled({"zeros_like", {x}}, x.shape(), 0, x.dtype()); }
TenExpr ones_like(const TenExpr& x) { return filled({"ones_like", {x}}, x.shape(), 1, x.dtype()); }

TenExpr arange(const DimExpr& stop, DType dtype) { return arange(0, stop, 1, dtype); }

TenExpr arange(const DimExpr& start, const DimExpr& stop, std::int64_t step, DType dtype) {
  const OperatorCall call{"arange"};
  if (step == 0) call.refuse("the step cannot be 0");
  call.check_range("step", step, -INT32_MAX);
  const DimExpr count = step > 0 ? steps_within(stop - start, step) : steps_within(start - stop, -step);
  return compute(call.name, {count}, [&](const Expr& i) { return cast(dtype, shifted(scaled(i, step), start)); });
}

TenExpr one_hot(const TenExpr& labels, const DimExpr& classes, DType dtype) {
  const OperatorCall call{"one_hot", {labels}};
  call.check_extents("the number of classes", {classes});
  const TenExpr checked = checked_labels(call, labels, classes);
  return compute(call.name, labels.shape() + ShapeExpr{classes}, {}, [&](const Indices& point) {
    return cast(dtype, checked(Indices(point.begin(), point.end() - 1)) == point.back());
  });
}

}  // namespace tenloom
