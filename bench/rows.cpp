#include "bench/rows.hpp"

#include "bench/convolution.hpp"
#include "bench/images.hpp"
#include "bench/math.hpp"
#include "bench/matmul.hpp"

namespace tenloom::bench {

std::vector<Row> standard_rows() {
  return {
      matmul_row({.m = 1024, .k = 1024, .n = 1024}),
      matmul_row({.m = 1000, .k = 777, .n = 513}),
      matmul_row({.m = 2048, .k = 2048, .n = 2048}),
      matmul_row({.m = 1024, .k = 1024, .n = 1024, .type = f64}),
      matmul_row({.m = 64, .k = 64, .n = 64}),
      matmul_row({.m = 1024, .k = 1024, .n = 1024, .symbolic = true}),
      convolution_row({.in_channels = 64, .out_channels = 64, .size = 56, .window = 3}),
      convolution_row({.in_channels = 128, .out_channels = 128, .size = 28, .window = 3}),
      convolution_row({.in_channels = 256, .out_channels = 256, .size = 14, .window = 3}),
      convolution_row({.in_channels = 512, .out_channels = 512, .size = 7, .window = 3}),
      convolution_row({.in_channels = 3, .out_channels = 64, .size = 224, .window = 7, .stride = 2}),
      convolution_row({.in_channels = 256, .out_channels = 64, .size = 56, .window = 1}),
      convolution_row({.in_channels = 64, .out_channels = 128, .size = 56, .window = 3, .stride = 2}),
      convolution_row({.in_channels = 144, .out_channels = 144, .size = 56, .window = 3, .groups = 144}),
      matmul_row({.m = 1024, .k = 1024, .n = 1024, .schedule = "loops"}),
      matmul_row({.m = 1024, .k = 1024, .n = 1024, .symbolic = true, .schedule = "loops"}),
      matmul_row({.m = 1024, .k = 1024, .n = 1024, .schedule = "tensorize"}),
      matmul_row({.m = 1024, .k = 1024, .n = 1024, .symbolic = true, .schedule = "tensorize"}),
      blur_row(),
      harris_row(),
      unsharp_row(),
      transpose_row(),
      math_row(Op::exp),
      math_row(Op::expm1),
      math_row(Op::log),
      math_row(Op::log1p),
      math_row(Op::sin),
      math_row(Op::cos),
      math_row(Op::tanh),
      math_row(Op::sigmoid),
      math_row(Op::erf),
      math_row(Op::erfc),
      math_row(Op::pow),
  };
}

}  // namespace tenloom::bench
