#pragma once

// What the kernels of tile_kernels.hpp take. Strides count elements.
//
// This is also copied into generated C++, like the headers in runtime/embedded/. Every field is eight bytes wide, and
// runtime/routines.cpp lists them in order.

#include <cstdint>

namespace tenloom::embedded {

/// `Tile` describes a matrix product. For i < rows and j < columns, `s` starts at +0 and gains, for each block q in
/// order and each k < depth in order,
///
///     a[blocks[2q] + i * a_row_stride + k * a_depth_stride] * b[blocks[2q + 1] + k * b_depth_stride + j]
///
/// by a fused multiply-add if the target has one. Then c[i * c_row_stride + j] becomes `s`, or gains it
/// if `accumulate`. No other byte is touched. Strides may be negative or 0, and so may the counts.
///
/// In a tile of `int32_t`, each element of `a` and `b` is two of `int16_t`, and `s` gains both products.
template <class T>
struct Tile {
  T* c;
  std::int64_t c_row_stride;
  const T* a;
  std::int64_t a_row_stride;
  std::int64_t a_depth_stride;
  const T* b;
  std::int64_t b_depth_stride;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  const std::int64_t* blocks;  ///< Null for one block at offsets 0.
  std::int64_t block_count;
  std::int64_t accumulate;
};

/// `Patches` describes what `count` consecutive output positions of a convolution read. With p = first + q,
///
///     y = p / output_width * stride_y + r * dilation_y - pad_top
///     x = p % output_width * stride_x + s * dilation_x - pad_left
///
/// out[((c * kernel_rows + r) * kernel_columns + s) * out_stride + q] becomes the image's element (c, y, x), or +0
/// outside the image. No other byte is touched. `stride_y`, `stride_x` and the dilations are at least 1.
template <class T>
struct Patches {
  T* out;
  std::int64_t out_stride;
  const T* image;
  std::int64_t channel_stride;
  std::int64_t row_stride;
  std::int64_t column_stride;
  std::int64_t channels;
  std::int64_t height;
  std::int64_t width;
  std::int64_t kernel_rows;
  std::int64_t kernel_columns;
  std::int64_t stride_y;
  std::int64_t stride_x;
  std::int64_t dilation_y;
  std::int64_t dilation_x;
  std::int64_t pad_top;
  std::int64_t pad_left;
  std::int64_t output_width;
  std::int64_t first;
  std::int64_t count;
};

}  // namespace tenloom::embedded
