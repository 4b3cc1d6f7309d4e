#include <fmt/format.h>

#include <tenloom/edsl/operators/windows.hpp>

#include "edsl/ops/floats.hpp"
#include "edsl/ops/sizes.hpp"
#include "edsl/ops/window.hpp"

namespace tenloom {
namespace {

/// With the far end padded for as long as windows start inside the image, and leave some of it uncovered.
Slide overhanging(Slide slide, const DimExpr& extent, const DimExpr& window) {
  const DimExpr reach = extent + slide.before;
  const DimExpr room = reach + slide.after - slide.span(window);
  const DimExpr last = simplified(min(room + (slide.stride - 1), reach - 1)) / slide.stride;
  slide.after = last * slide.stride + slide.span(window) - reach;
  return slide;
}

SlidingWindow window_of(const OperatorCall& call, int rank, const MaxPoolOptions& options) {
  const TenExpr& images = call.operands[0];
  if (images.rank() != rank + 1 && images.rank() != rank + 2) {
    call.refuse(fmt::format("the images must have rank {} or {}", rank + 1, rank + 2),
                "they are [batch, channels, ...] or [channels, ...]");
  }
  const PerAxis& stride = options.stride.values.empty() ? options.window : options.stride;
  call.check_range("window", options.window, 1, rank);
  call.check_range("stride", stride, 1, rank);
  call.check_range("padding", options.padding, 0, rank);
  call.check_range("dilation", options.dilation, 1, rank);

  SlidingWindow window;
  for (int axis = 0; axis < rank; ++axis) {
    const DimExpr& extent = images.shape()[axis - rank];
    const std::int64_t size = options.window[axis];
    const std::int64_t padding = options.padding[axis];
    if (2 * padding > size)
      call.refuse(fmt::format("padding of {} is more than half of a window of {}", padding, size));
    const Slide slide{stride[axis], padding, padding, options.dilation[axis]};
    slide.check_fit(call, options.ceil_mode ? extent + (slide.stride - 1) : extent, size, axis, rank);
    window.extents = window.extents + ShapeExpr{size};
    window.slides.push_back(options.ceil_mode ? overhanging(slide, extent, size) : slide);
  }
  return window;
}

TenExpr max_pool(int rank, const TenExpr& images, const MaxPoolOptions& options) {
  const OperatorCall call{fmt::format("max_pool{}d", rank), {images}};
  return reduce_window(call.name, images, window_of(call, rank, options), Reducer::Kind::max);
}

/// How many elements the window at `point` averages. What overhangs the padding never counts.
Expr count_elements(const TenExpr& images, const SlidingWindow& window, const AvgPoolOptions& options,
                    const Indices& point) {
  DimExpr fixed = 1;
  std::optional<Expr> varying;
  const int rank = window.extents.rank();
  for (int axis = 0; axis < rank; ++axis) {
    const Slide& slide = window.slides[axis];
    const DimExpr first = options.count_include_pad ? 0 : slide.before;
    if (first == 0 && !options.ceil_mode) {
      fixed = fixed * window.extents[axis];
      continue;
    }
    const DimExpr end = images.shape()[axis - rank] + 2 * slide.before - first;
    const Expr start = scaled(point[images.rank() - rank + axis], slide.stride);
    const Expr count = min(start + window.extents[axis], end) - max(start, first);
    varying = varying ? *varying * count : count;
  }
  return varying ? scaled(*varying, fixed) : Expr(fixed);
}

TenExpr avg_pool(int rank, const TenExpr& images, const AvgPoolOptions& options) {
  const OperatorCall call{fmt::format("avg_pool{}d", rank), {images}};
  call.check_floats();
  const SlidingWindow window =
      window_of(call, rank, {options.window, options.stride, options.padding, 1, options.ceil_mode});
  const auto average = [&](const Expr& element, const std::vector<Axis>& taps, const Indices& point) {
    return mean_of(sum(element, taps), count_elements(images, window, options, point));
  };
  return reduce_window(call.name, images, window, 0, average);
}

}  // namespace

TenExpr max_pool1d(const TenExpr& images, const MaxPoolOptions& options) { return max_pool(1, images, options); }
TenExpr max_pool2d(const TenExpr& images, const MaxPoolOptions& options) { return max_pool(2, images, options); }
TenExpr max_pool3d(const TenExpr& images, const MaxPoolOptions& options) { return max_pool(3, images, options); }
TenExpr avg_pool1d(const TenExpr& images, const AvgPoolOptions& options) { return avg_pool(1, images, options); }
TenExpr avg_pool2d(const TenExpr& images, const AvgPoolOptions& options) { return avg_pool(2, images, options); }
TenExpr avg_pool3d(const TenExpr& images, const AvgPoolOptions& options) { return avg_pool(3, images, options); }

}  // namespace tenloom
