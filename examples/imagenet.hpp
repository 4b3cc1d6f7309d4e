#pragma once

// The pre-processing that timm gives a photograph for resnet18.a1_in1k, as a tensor program for photographs of any
// size.

#include <tenloom/tenloom.hpp>

namespace imagenet {

using namespace tenloom;

inline constexpr int side = 224;        ///< Of the square that the network sees.
inline constexpr int short_side = 235;  ///< Of the resized photograph, of which that square is the middle 95%.

/// The Catmull-Rom spline, which is Pillow's bicubic filter.
inline Expr cubic(const Expr& distance) {
  const Expr d = abs(distance);
  return select(d < 1, (1.5 * d - 2.5) * d * d + 1, select(d < 2, ((-0.5 * d + 2.5) * d - 4) * d + 2, 0));
}

/// Resizes the rows of `image` to `length`, keeps their middle `side` pixels, and makes them columns. So a second call
/// does the other axis, and turns the image back.
inline TenExpr resize_rows(const TenExpr& image, const DimExpr& length) {
  const DimExpr columns = image.shape()[1];
  const Expr step = cast(f32, columns) / cast(f32, length);
  const Expr margin = round(cast(f32, length - side) / 2);
  const Expr width = max(step, 1);  // A filter that widens as the image shrinks keeps it from aliasing.
  const DimExpr taps = 4 * columns / length + 5;

  const auto centre = [&](const Expr& x) { return (cast(f32, x) + margin + 0.5) * step - 0.5; };
  const TenExpr first = compute("first", {side}, [&](const Expr& x) { return cast(i64, ceil(centre(x) - 2 * width)); });
  const TenExpr filter = compute("filter", {side, taps}, [&](const Expr& x, const Expr& tap) {
    const Expr column = first(x) + tap;
    return select(column >= 0 && column < columns, cubic((cast(f32, column) - centre(x)) / width), 0);
  });
  const TenExpr weights = filter / sum(filter, {.axis = 1, .keepdims = true});

  const Axis k = reduce_axis("k", taps);
  return compute("resized", {side, image.shape()[0], 3}, [&](const Expr& x, const Expr& y, const Expr& c) {
    const Expr pixel = cast(f32, image(y, clamp(first(x) + k, 0, columns - 1), c));
    return cast(u8, sum(weights(x, k) * pixel, {k}) + 0.5);
  });
}

/// From rows of red, green and blue bytes to the network's input.
inline Function preprocess() {
  const DimExpr rows = dim("rows");
  const DimExpr columns = dim("columns");
  const TenExpr photo = placeholder("photo", u8, {rows, columns, 3});
  const auto scaled = [&](const DimExpr& extent) { return short_side * extent / min(rows, columns); };
  const TenExpr square = resize_rows(resize_rows(photo, scaled(columns)), scaled(rows));

  const TenExpr mean = constant("mean", Array::of<float>({3}, {0.485F, 0.456F, 0.406F}));
  const TenExpr deviation = constant("deviation", Array::of<float>({3}, {0.229F, 0.224F, 0.225F}));
  const TenExpr image =
      compute("image", {1, 3, side, side}, [&](const Expr&, const Expr& c, const Expr& y, const Expr& x) {
        return (cast(f32, square(y, x, c)) / 255 - mean(c)) / deviation(c);
      });
  return {"preprocess", {photo}, {image}};
}

}  // namespace imagenet
