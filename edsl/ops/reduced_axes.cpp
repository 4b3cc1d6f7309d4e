#include "edsl/ops/reduced_axes.hpp"

#include "edsl/ops/floats.hpp"

namespace tenloom {

ReducedAxes::ReducedAxes(ShapeExpr shape, std::vector<int> axes)
    : shape_(std::move(shape)), reduced_(std::move(axes)), kept_(other_axes(reduced_, shape_.rank())) {}

TenExpr ReducedAxes::stage(const std::string& name, const Rule& rule, bool keepdims) const {
  ShapeExpr with_ones = shape_;
  for (const int axis : reduced_) with_ones = with_extent(with_ones, axis, 1);
  return compute(name, keepdims ? with_ones : kept_shape(), {}, [&](const Indices& own) {
    const std::vector<Axis> over = reduce_axes(reduced_shape());
    Indices point(shape_.rank(), 0);
    for (std::size_t i = 0; i < kept_.size(); ++i) point[kept_[i]] = own[keepdims ? kept_[i] : i];
    for (std::size_t i = 0; i < reduced_.size(); ++i) point[reduced_[i]] = over[i];
    return rule(point, over);
  });
}

TenExpr ReducedAxes::mean(const std::string& name, const std::function<Expr(const Indices&)>& value,
                          bool keepdims) const {
  const auto rule = [&](const Indices& point, const std::vector<Axis>& over) {
    return mean_of(sum(value(point), over), reduced_shape().size());
  };
  return stage(name, rule, keepdims);
}

}  // namespace tenloom
