#include <fmt/format.h>

#include <array>

#include <tenloom/edsl/scatter.hpp>
#include <tenloom/runtime/error.hpp>

#include "edsl/nodes.hpp"

namespace tenloom {

TenExpr make_scatter(const std::string& name, Scatter scatter) {
  const TenExpr base = scatter.base;
  const auto refuse = [&](const std::string& reason, const std::string& help = {}) {
    throw Error(fmt::format("{} of {} into {}: {}", name, describe(scatter.values), describe(base), reason), help);
  };
  const auto indexed = static_cast<int>(scatter.indices.size());
  if (indexed == 0 || indexed > base.rank()) refuse(fmt::format("it cannot take indices for {} axes", indexed));
  for (const TenExpr& index : scatter.indices) {
    if (!is_integer(index.dtype())) refuse(fmt::format("the indices {} are not integers", describe(index)));
    if (index.shape() != scatter.indices[0].shape())
      refuse(fmt::format("the indices {} and {} differ in shape", describe(scatter.indices[0]), describe(index)));
  }
  const ShapeExpr wanted = scatter.indices[0].shape() + base.shape().slice(indexed, base.rank());
  if (scatter.values.shape() != wanted) {
    refuse(fmt::format("the values must have shape {}", to_string(wanted)),
           "that is the shape of the indices, and then the axes of the base that they leave");
  }
  if (scatter.values.dtype() != base.dtype())
    refuse("the types differ", fmt::format("cast the values to {}", name_of(base.dtype())));
  if (const std::optional<Op> op = scatter.combine) {
    const bool is_arithmetic = op == Op::add || op == Op::mul;
    if (!is_arithmetic && op != Op::min && op != Op::max)
      refuse(fmt::format("it cannot combine with {}", info(*op).name), "use add, multiply, min or max");
    if (is_arithmetic && base.dtype() == boolean) refuse(fmt::format("{} takes numbers", info(*op).name));
  }
  return make_tensor({{name}, {base.shape()}, {base.dtype()}, std::move(scatter)});
}

TenExpr scatter(const TenExpr& base, const std::vector<TenExpr>& indices, const TenExpr& values,
                const ScatterOptions& options) {
  constexpr std::array operations = {Op::add, Op::mul, Op::min, Op::max};
  std::optional<Op> combine;
  if (options.combine) combine = operations.at(static_cast<std::size_t>(*options.combine));
  return make_scatter("scatter", {base, indices, values, combine, options.drop});
}

TenExpr scatter_add(const TenExpr& base, const TenExpr& indices, const TenExpr& values) {
  return make_scatter("scatter_add", {base, {indices}, values, Op::add});
}

}  // namespace tenloom
