// The network of the object detector YOLOv5n, on seeded weights. As in an exported model, each batch norm has become
// the bias of its convolution.
//
// usage: yolov5n [SIDE], a multiple of 32 and by default 640. Up to a side of 96, it checks its results.

#include <exception>

#include <fmt/core.h>

#include <tenloom/tenloom.hpp>

#include "support.hpp"

using namespace tenloom;

namespace {

/// For each of three anchors: a box, a confidence, and a score for each of 80 classes.
constexpr int predictions = 3 * (4 + 1 + 80);

TenExpr join(const Tensors& images) { return concatenate(images, 1); }
TenExpr upsample(const TenExpr& x) { return resize(x, {2 * x.shape()[2], 2 * x.shape()[3]}); }

struct Layers {
  support::Seeded& seeded;

  TenExpr linear(const TenExpr& x, int channels, int window = 1, int stride = 1) {
    // With a smaller gain the picture would fade away on its way through the layers.
    const TenExpr weights = seeded.weights({channels, x.shape()[1], window, window}, 1.5F);
    return conv2d_nchw(x, weights, {.stride = stride, .padding = (window - 1) / 2}) + seeded.bias({channels, 1, 1});
  }

  TenExpr conv(const TenExpr& x, int channels, int window = 1, int stride = 1) {
    return silu(linear(x, channels, window, stride));
  }

  TenExpr downsample(const TenExpr& x, int channels) { return conv(x, channels, 3, 2); }

  /// Half of the channels go through a row of bottlenecks, and half go round them.
  TenExpr c3(const TenExpr& x, int channels, int bottlenecks = 1, bool is_residual = false) {
    const int half = channels / 2;
    TenExpr through = conv(x, half);
    for (int i = 0; i < bottlenecks; ++i) {
      const TenExpr next = conv(conv(through, half), half, 3);
      through = is_residual ? through + next : next;
    }
    return conv(join({through, conv(x, half)}), channels);
  }

  TenExpr backbone_stage(const TenExpr& x, int channels, int bottlenecks) {
    return c3(downsample(x, channels), channels, bottlenecks, true);
  }

  /// A pyramid of pools, each of which widens the window of the one before.
  TenExpr sppf(const TenExpr& x, int channels) {
    Tensors pyramid = {conv(x, channels / 2)};
    for (int i = 0; i < 3; ++i) pyramid.push_back(max_pool2d(pyramid.back(), {.window = 5, .stride = 1, .padding = 2}));
    return conv(join(pyramid), channels);
  }
};

Function yolov5n(int side, support::Seeded& seeded) {
  Layers layers{seeded};
  const TenExpr image = placeholder("image", f32, {1, 3, side, side});

  // The backbone. Level n has one cell for 2^n pixels each way.
  const TenExpr level1 = layers.conv(image, 16, 6, 2);
  const TenExpr level2 = layers.backbone_stage(level1, 32, 1);
  const TenExpr level3 = layers.backbone_stage(level2, 64, 2);
  const TenExpr level4 = layers.backbone_stage(level3, 128, 3);
  const TenExpr level5 = layers.sppf(layers.backbone_stage(level4, 256, 1), 256);

  // The neck goes from the coarse levels to the fine, and back.
  const TenExpr neck5 = layers.conv(level5, 128);
  const TenExpr neck4 = layers.conv(layers.c3(join({upsample(neck5), level4}), 128), 64);
  const TenExpr fine = layers.c3(join({upsample(neck4), level3}), 64);
  const TenExpr medium = layers.c3(join({layers.downsample(fine, 64), neck4}), 128);
  const TenExpr coarse = layers.c3(join({layers.downsample(medium, 128), neck5}), 256);

  Tensors detections;
  for (const TenExpr& level : {fine, medium, coarse}) detections.push_back(layers.linear(level, predictions));
  return {"yolov5n", {image}, detections};
}

}  // namespace

int main(int count, char** arguments) try {
  const int side = count == 2 ? support::parse_size(arguments[1]) : 640;
  if (count > 2 || side == 0 || side % 32 != 0) {
    fmt::print(stderr, "usage: yolov5n [SIDE], where SIDE is a multiple of 32\n");
    return 2;
  }
  support::Seeded seeded;
  const Function network = yolov5n(side, seeded);
  const Array image = seeded.array({1, 3, side, side});
  support::run_and_time(network, image);
  if (side > 96) return 0;
  support::compare(network, image);
  support::prove(network);
} catch (const std::exception& error) {
  fmt::print(stderr, "yolov5n: {}\n", error.what());
  return 1;
}
