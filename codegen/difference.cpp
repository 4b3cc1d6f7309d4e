#include "codegen/difference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "edsl/traverse.hpp"
#include "runtime/embedded/float_mode.hpp"

namespace tenloom {
namespace {

DType coarser(DType a, DType b) {
  if (!is_float(a) || !is_float(b)) return is_float(a) ? a : b;
  return a == bf16 || b == bf16 ? bf16 : std::min(a, b);
}

/// How far a float may be from the one expected: a share of the largest finite magnitude, since a sum that cancels
/// keeps the rounding errors of its terms. `coarsest` is the least precise type whose errors the values may carry.
template <FloatElement T>
double tolerance_for(std::span<const T> expected, DType coarsest) {
  double largest = 0;
  for (const T value : expected) {
    if (std::isfinite(value)) largest = std::max<double>(largest, std::abs(value));
  }
  return largest * (coarsest == bf16 ? 2e-2 : coarsest == f16 ? 2e-3 : coarsest == f32 ? 2e-5 : 1e-12);
}

/// The offset of the first element that disagrees, or the size if none does.
template <class T>
std::int64_t first_disagreement(std::span<const T> got, std::span<const T> expected, DType coarsest) {
  if constexpr (FloatElement<T>) {
    const auto agree = [tolerance = tolerance_for(expected, coarsest)](double a, double b) {
      return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance;
    };
    return std::ranges::mismatch(got, expected, agree).in1 - got.begin();
  } else {
    return std::ranges::mismatch(got, expected).in1 - got.begin();
  }
}

}  // namespace

std::string describe_difference(const Array& got, const Array& expected, DType coarsest) {
  const embedded::DefaultFloatMode mode;
  return visit_dtype(got.dtype(), [&]<class T>(T) -> std::string {
    const std::int64_t offset =
        first_disagreement(got.values<T>(), expected.values<T>(), coarser(coarsest, got.dtype()));
    if (offset == got.size()) return "";
    std::vector<std::int64_t> point(got.rank());
    std::int64_t rest = offset;
    for (int axis = got.rank() - 1; axis >= 0; rest /= got.shape()[axis--]) point[axis] = rest % got.shape()[axis];
    return fmt::format("at [{}]: got {}, but the reference gives {}", fmt::join(point, ", "),
                       to_string(Scalar::of(got.dtype(), got.values<T>()[offset])),
                       to_string(Scalar::of(got.dtype(), expected.values<T>()[offset])));
  });
}

std::unordered_map<const TensorNode*, DType> find_precisions(const Graph& graph) {
  std::unordered_map<const TensorNode*, DType> found;
  for (const TenExpr& tensor : graph.tensors) {
    DType coarsest = f64;
    for (const TenExpr& producer : producers_of(*tensor.node()))
      coarsest = coarser(coarsest, found.at(producer.node().get()));
    const auto* compute = tensor->as<Compute>();
    for (const Expr& expr : compute ? post_order(compute->bodies) : std::vector<Expr>()) {
      if (expr->as<node::Reduce>() || expr->as<node::Operation>()) coarsest = coarser(coarsest, expr.dtype());
    }
    found.emplace(tensor.node().get(), coarsest);
  }
  return found;
}

}  // namespace tenloom
