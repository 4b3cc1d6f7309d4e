#include <fmt/format.h>

#include <tenloom/edsl/differentiate.hpp>
#include <tenloom/runtime/error.hpp>

#include "edsl/axes.hpp"
#include "edsl/gradients/adjoints.hpp"

namespace tenloom {
namespace {

Tensors weighted(const TenExpr& y, const Tensors& xs, const TenExpr& head, bool has_holes) {
  const std::pair<TenExpr, gradients::Adjoint> seed = {y, {head, has_holes}};
  return gradients::pull_back({&seed, 1}, xs, gradients::Reach::through_inputs);
}

/// One row for each element of `y`, from a head that picks it.
Tensors jacobians(const TenExpr& y, const Tensors& xs) {
  const TenExpr elements = compute("element", {y.shape().size()}, [](const Expr& i) { return i; });
  Tensors rows = scan({}, {elements}, [&](const Tensors&, const Tensors& items) {
                   const std::vector<Axis> axes = make_axes(y.shape());
                   const Expr is_picked = flat_offset(axes) == items[0]();
                   return Scanned{{}, weighted(y, xs, make_compute("head", axes, {cast(y.dtype(), is_picked)}), true)};
                 }).outputs;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const std::vector<Axis> axes = make_axes(y.shape() + xs[i].shape());
    std::vector<Expr> indices = {flat_offset(std::span(axes).first(y.rank()))};
    indices.insert(indices.end(), axes.begin() + y.rank(), axes.end());
    rows[i] = make_compute(gradients::adjoint_name(xs[i]), axes, {rows[i](indices)});
  }
  return rows;
}

}  // namespace

Tensors differentiate(const TenExpr& y, const Tensors& xs, const DifferentiateOptions& options) {
  if (!is_float(y.dtype()))
    throw Error(fmt::format("cannot differentiate {}, which is not of a float type", describe(y)));
  for (const TenExpr& x : xs) {
    if (is_float(x.dtype())) continue;
    throw Error(fmt::format("cannot differentiate by {}, which is not of a float type", describe(x)),
                "cast it to f32, use that in its place, and differentiate by that");
  }
  if (const std::optional<TenExpr>& head = options.head) {
    if (head->dtype() == y.dtype() && head->shape() == y.shape()) return weighted(y, xs, *head, false);
    throw Error(fmt::format("cannot differentiate {} with the head {}", describe(y), describe(*head)),
                "the types and shapes must be the same");
  }
  if (y.rank() > 0) return jacobians(y, xs);
  return weighted(y, xs, gradients::filled(gradients::adjoint_name(y), y.dtype(), {}, 1), false);
}

TenExpr differentiate(const TenExpr& y, const TenExpr& x, const DifferentiateOptions& options) {
  return differentiate(y, Tensors{x}, options)[0];
}

}  // namespace tenloom
