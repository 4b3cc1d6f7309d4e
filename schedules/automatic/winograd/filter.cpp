#include "schedules/automatic/winograd/filter.hpp"

#include <algorithm>

#include <tenloom/edsl/evaluate.hpp>

#include "edsl/axes.hpp"
#include "runtime/parallel.hpp"
#include "schedules/automatic/winograd/transforms.hpp"
#include "schedules/patterns.hpp"

namespace tenloom::winograd {
namespace {

/// Weights in memory, with the steps for a feature, a channel, a row and a column.
struct Weights {
  Array array;
  std::int64_t origin = 0;
  std::array<std::int64_t, 4> strides{};
};

/// The weights of a stage over those four axes: in place, if it only reads them.
Weights weights_of(const TenExpr& stage) {
  const Compute& compute = *stage->as<Compute>();
  const Expr& body = compute.bodies[0];
  const auto stride = [&](const Axis& axis) { return stride_along(body, axis, facts_inside(compute.axes)); };
  const auto is_even = [&](const Axis& axis) { return stride(axis) && stride(axis)->is_constant(); };
  if (!body->as<node::Read>() || !std::ranges::all_of(compute.axes, is_even)) {
    return {evaluate(Function("filter", {}, {stage}), {})[0], 0, {9 * *stage.shape()[1].as_constant(), 9, 3, 1}};
  }
  const TenExpr& source = body->as<node::Read>()->tensor;
  Weights weights{*source->as<Array>()};
  const Expr first = substitute(body, pair_up(compute.axes, std::vector<Expr>(4, DimExpr(0))));
  for (int axis = 0; axis < source.rank(); ++axis)
    weights.origin = weights.origin * weights.array.shape()[axis] + first->operands[axis]->index->constant();
  for (int axis = 0; axis < 4; ++axis) weights.strides[axis] = stride(compute.axes[axis])->constant();
  return weights;
}

constexpr std::int64_t at_once = 4;
using Lanes = double __attribute__((vector_size(at_once * sizeof(double))));

/// Transforms the filters of a few neighbouring features for one channel. Each point goes `apart` from the last.
template <class T>
void transform_filters(const T* from, const std::array<std::int64_t, 4>& strides, std::int64_t count,
                       std::span<const std::array<double, 3>> matrix, T* to, std::int64_t apart) {
  std::array<Lanes, 9> taps{};
  for (std::int64_t k = 0; k < count; ++k) {
    for (int tap = 0; tap < 9; ++tap) taps[tap][k] = from[k * strides[0] + tap / 3 * strides[2] + tap % 3 * strides[3]];
  }
  for (const auto& down : matrix) {
    std::array<Lanes, 3> row;
    for (int s = 0; s < 3; ++s) row[s] = down[0] * taps[s] + down[1] * taps[3 + s] + down[2] * taps[6 + s];
    for (const auto& across : matrix) {
      const Lanes point = across[0] * row[0] + across[1] * row[1] + across[2] * row[2];
      for (int k = 0; k < at_once; ++k) to[k] = static_cast<T>(point[k]);
      to += apart;
    }
  }
}

}  // namespace

ShapeExpr FilterLayout::shape(const Convolution& convolution) const {
  return {(convolution.feature.extent() + block - 1) / block,
          size + 2,
          size + 2,
          block / panel,
          convolution.channel.extent(),
          panel};
}

std::vector<Expr> FilterLayout::place(const Expr& a, const Expr& b, const Expr& k, const Expr& c) const {
  return {k / block, a, b, k % block / panel, c, k % panel};
}

Array transform_constant_filter(const Convolution& convolution, const FilterLayout& layout) {
  const std::int64_t features = *convolution.feature.extent().as_constant();
  const std::int64_t channels = *convolution.channel.extent().as_constant();
  const std::vector<Axis> axes = make_axes({features, channels, 3, 3});
  const Weights weights =
      weights_of(make_compute("filter", axes, {convolution.filter_at(axes[0], axes[1], axes[2], axes[3])}));
  std::vector<std::int64_t> shape;
  for (const DimExpr& extent : layout.shape(convolution)) shape.push_back(*extent.as_constant());
  Array transformed = features % layout.block == 0 ? Array::uninitialized(weights.array.dtype(), shape)
                                                   : Array(weights.array.dtype(), shape);

  const auto matrix = filter_matrix(layout.size);
  const std::int64_t apart = layout.block * channels;
  const auto fill = [&]<class T>(T) {
    const T* const source = weights.array.values<T>().data() + weights.origin;
    for_each_in_parallel((features + layout.panel - 1) / layout.panel, [&](std::int64_t number) {
      const std::int64_t first = number * layout.panel;
      T* const panel = transformed.mutable_values<T>().data() +
                       first / layout.block * std::ssize(matrix) * std::ssize(matrix) * apart +
                       first % layout.block * channels;
      for (std::int64_t c = 0; c < channels; ++c) {
        for (std::int64_t k = first; k < std::min(first + layout.panel, features); k += at_once) {
          transform_filters(source + k * weights.strides[0] + c * weights.strides[1], weights.strides,
                            std::min(at_once, features - k), matrix, panel + c * layout.panel + k - first, apart);
        }
      }
    });
  };
  transformed.dtype() == f32 ? fill(0.0F) : fill(0.0);
  return transformed;
}

}  // namespace tenloom::winograd
