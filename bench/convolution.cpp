#include "bench/convolution.hpp"

#include <cmath>

#include <fmt/core.h>

#include "bench/arrays.hpp"
#include "bench/onednn.hpp"

namespace tenloom::bench {
namespace {

Problem prepare(const Convolution& layer) {
  const Array images = random_array(f32, layer.input_shape(), 1);
  const Array weights = random_array(f32, layer.weights_shape(), 2, 1 / std::sqrt(layer.depth()));
  const Array bias = random_array(f32, {layer.out_channels, 1, 1}, 3, 1 / std::sqrt(layer.out_channels));

  const TenExpr x = placeholder("x", f32, {layer.batch, layer.in_channels, layer.size, layer.size});
  const ConvOptions options{.stride = layer.stride, .padding = layer.padding(), .groups = layer.groups};
  const TenExpr y = relu(conv2d_nchw(x, constant("weights", weights), options) + constant("bias", bias));
  return {.program = Function("layer", {x}, {y}),
          .inputs = {images},
          .peers = onednn_convolutions(layer, images, weights, bias)};
}

bool is_depthwise(const Convolution& layer) { return layer.groups > 1 && layer.groups == layer.in_channels; }

std::string family_of(const Convolution& layer) {
  if (is_depthwise(layer)) return "depthwise";
  return layer.window == 3 && layer.stride == 1 && layer.groups == 1 ? "conv3x3" : "conv";
}

std::string name_of(const Convolution& layer) {
  std::string name = fmt::format("{0} {1}x{1}/{2} {3}->{4} @{5}", is_depthwise(layer) ? "depthwise" : "conv",
                                 layer.window, layer.stride, layer.in_channels, layer.out_channels, layer.size);
  if (layer.groups > 1 && !is_depthwise(layer)) name += fmt::format(" g{}", layer.groups);
  if (layer.batch > 1) name += fmt::format(" n{}", layer.batch);
  return name;
}

}  // namespace

Row convolution_row(const Convolution& layer) {
  if (layer.in_channels % layer.groups != 0 || layer.out_channels % layer.groups != 0)
    throw Error(fmt::format("cannot cut {} input and {} output channels into {} groups", layer.in_channels,
                            layer.out_channels, layer.groups));
  return {.family = family_of(layer),
          .name = name_of(layer),
          .type = f32,
          .flops = 2.0 * layer.batch * layer.out_channels * layer.output_size() * layer.output_size() * layer.depth(),
          .prepare = [layer] { return prepare(layer); }};
}

}  // namespace tenloom::bench
