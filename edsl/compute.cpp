// How a stage is made from its axes and its bodies.

#include <fmt/format.h>

#include <algorithm>
#include <tenloom/edsl/tensor.hpp>
#include <tenloom/runtime/error.hpp>

#include "edsl/halves.hpp"
#include "edsl/nodes.hpp"
#include "edsl/read_safety.hpp"

namespace tenloom {

std::vector<Axis> make_axes(const ShapeExpr& shape, const std::vector<std::string>& names) {
  std::vector<Axis> axes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    std::string name = !names.empty()     ? names[axis]
                       : shape.rank() > 2 ? fmt::format("i{}", axis)
                       : axis == 0        ? "i"
                                          : "j";
    axes.push_back(make_axis(std::move(name), {0, shape[axis].index()}, false));
  }
  return axes;
}

TenExpr make_compute(std::vector<std::string> names, std::vector<Axis> axes, std::vector<Expr> bodies) {
  const std::string& name = names[0];
  std::vector<DimExpr> shape;
  for (const Axis& axis : axes) shape.push_back(axis.extent());
  check_name_and_shape(name, shape);
  std::vector<DType> types;
  for (Expr& body : bodies) {
    body = settle(body);
    types.push_back(body.dtype());
    for (const Axis& axis : body->free_axes) {
      if (contains(axes, axis)) continue;
      throw Error(
          fmt::format("{} uses axis {} outside {}", name, axis.name(),
                      axis->reduces ? "any reduction over it" : "the stage that it belongs to"),
          axis->reduces ? fmt::format("put the value inside a sum or another reduction over {}", axis.name()) : "");
    }
  }
  bodies = with_halves_widened(bodies);
  ReadSafety safety = analyse_reads(name, axes, bodies);
  std::vector<ShapeExpr> shapes(names.size(), shape);
  return make_tensor({std::move(names), std::move(shapes), std::move(types),
                      Compute{std::move(axes), std::move(bodies), std::move(safety)}});
}

TenExpr make_compute(const std::string& name, std::vector<Axis> axes, std::vector<Expr> bodies) {
  std::vector<std::string> names = {name};
  while (names.size() < bodies.size()) names.push_back(fmt::format("{}_{}", name, names.size()));
  return make_compute(std::move(names), std::move(axes), std::move(bodies));
}

TenExpr with_bodies(const TenExpr& stage, std::vector<Expr> bodies) {
  const Compute& compute = *stage->as<Compute>();
  if (std::ranges::equal(bodies, compute.bodies, &Expr::same_as)) return stage;
  return make_compute(stage->names, compute.axes, std::move(bodies));
}

TenExpr compute(const std::string& name, const ShapeExpr& shape, const std::vector<std::string>& axis_names,
                const std::function<Expr(const std::vector<Expr>&)>& element) {
  return compute_tuple({name}, shape, axis_names,
                       [&](const std::vector<Expr>& point) { return std::vector{element(point)}; })[0];
}

std::vector<TenExpr> compute_tuple(const std::vector<std::string>& names, const ShapeExpr& shape,
                                   const std::vector<std::string>& axis_names,
                                   const std::function<std::vector<Expr>(const std::vector<Expr>&)>& elements) {
  if (names.empty()) throw Error(fmt::format("a stage of shape {} has no names", to_string(shape)));
  for (const std::string& name : names) check_name_and_shape(name, shape);
  if (!axis_names.empty() && std::ssize(axis_names) != shape.rank()) {
    throw Error(fmt::format("{} has shape {}, but {} axis names", names[0], to_string(shape), axis_names.size()));
  }
  std::vector<Axis> axes = make_axes(shape, axis_names);
  std::vector<Expr> bodies = elements({axes.begin(), axes.end()});
  if (bodies.size() != names.size()) {
    throw Error(fmt::format("{} needs one value for each name, but has {}", fmt::join(names, ", "), bodies.size()));
  }
  return components_of(make_compute(names, std::move(axes), std::move(bodies)));
}

void detail::refuse_arity(const std::string& name, const ShapeExpr& shape, int arity) {
  throw Error(fmt::format("{} has shape {}, so its function must take {} indices, not {}", name, to_string(shape),
                          shape.rank(), arity));
}

}  // namespace tenloom
