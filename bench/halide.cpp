// Halide.h is slow to compile, so this is the only file that includes it.

#include "bench/halide.hpp"

#include <cstdint>
#include <cstdlib>
#include <vector>

#include <Halide.h>
#include <fmt/core.h>

namespace tenloom::bench {
namespace {

using Halide::Func;
using Halide::ImageParam;
using Halide::Var;

/// With its checks off, as for the best speed.
Halide::Target fastest_target() {
  return Halide::get_host_target().with_feature(Halide::Target::NoAsserts).with_feature(Halide::Target::NoBoundsQuery);
}

Func blur(const ImageParam& image) {
  const Var x, y, xo, yo, xi, yi;
  Func across, out;
  across(x, y) = (image(x, y) + image(x + 1, y) + image(x + 2, y)) / 3;
  out(x, y) = (across(x, y) + across(x, y + 1) + across(x, y + 2)) / 3;

  out.tile(x, y, xo, yo, xi, yi, 16, 12).parallel(yo, 4).unroll(yi).vectorize(xi);
  across.compute_at(out, xo).unroll(y).vectorize(x);
  return out;
}

Func harris(const ImageParam& image) {
  const Var x, y, tile_x, tile_y, xo, xi;
  Func dx, dy, out;
  const auto along_x = [&](int row) { return image(x + 2, y + row) - image(x, y + row); };
  const auto along_y = [&](int column) { return image(x + column, y + 2) - image(x + column, y); };
  dx(x, y) = (along_x(0) + 2 * along_x(1) + along_x(2)) * 0.125F;
  dy(x, y) = (along_y(0) + 2 * along_y(1) + along_y(2)) * 0.125F;
  const auto window_sum = [&](const Func& p, const Func& q) {
    Func across;
    across(x, y) = p(x, y) * q(x, y) + p(x + 1, y) * q(x + 1, y) + p(x + 2, y) * q(x + 2, y);
    return across(x, y) + across(x, y + 1) + across(x, y + 2);
  };
  const Halide::Expr a = window_sum(dx, dx), b = window_sum(dx, dy), c = window_sum(dy, dy);
  out(x, y) = a * c - b * b - 0.04F * (a + c) * (a + c);

  out.tile(x, y, tile_x, tile_y, x, y, 64, 8).parallel(tile_y);
  out.split(x, xo, xi, 8).reorder(xi, y, xo).unroll(y).vectorize(xi);
  for (Func gradient : {dx, dy}) {
    gradient.compute_at(out, tile_x).align_storage(x, 8);
    gradient.split(x, xo, xi, 8, Halide::TailStrategy::RoundUp).reorder(xi, y, xo).unroll(y).vectorize(xi);
  }
  dx.compute_with(dy, y);
  return out;
}

Func unsharp(const ImageParam& image) {
  const Var x, y, strip, pair, xo, xi;
  Func wide, down, soft, out;
  wide(x, y) = Halide::cast<std::uint16_t>(image(x, y));
  down(x, y) = wide(x, y) + wide(x, y + 4) + 4 * (wide(x, y + 1) + wide(x, y + 3)) + 6 * wide(x, y + 2);
  soft(x, y) = (down(x, y) + down(x + 4, y) + 4 * (down(x + 1, y) + down(x + 3, y)) + 6 * down(x + 2, y) + 128) >> 8;
  out(x, y) = Halide::saturating_cast<std::uint8_t>(2 * Halide::cast<std::int16_t>(image(x + 2, y + 2)) -
                                                    Halide::cast<std::int16_t>(soft(x, y)));

  out.split(y, strip, y, 32).parallel(strip).tile(x, y, xo, pair, xi, y, 32, 2).unroll(y).vectorize(xi);
  down.compute_at(out, pair).align_storage(x, 32);
  down.split(x, xo, xi, 32).reorder(xi, y, xo).unroll(y).vectorize(xi);
  return out;
}

Func transpose(ImageParam image) {
  const Var x, y, xo, yo, xi, yi, tile;
  Func out;
  out(x, y) = image(y, x);

  out.tile(x, y, xo, yo, x, y, 256, 256).fuse(xo, yo, tile).parallel(tile);
  out.tile(x, y, xi, yi, 8, 8).unroll(yi).vectorize(xi);
  // One wrapper loads a block's rows and the other reorders them, which becomes shuffles of registers.
  Func loaded = image.in();
  loaded.compute_at(out, x).unroll(Halide::_1).vectorize(Halide::_0);
  loaded.in().reorder_storage(Halide::_1, Halide::_0).compute_at(out, x).unroll(Halide::_1).vectorize(Halide::_0);
  return out;
}

template <class T>
Halide::Buffer<> buffer_of(const Array& array) {
  return Halide::Buffer<T>(array.mutable_values<T>().data(), static_cast<int>(array.shape()[1]),
                           static_cast<int>(array.shape()[0]));
}

void fix_layout(Halide::OutputImageParam parameter, const Halide::Buffer<>& buffer) {
  for (int axis = 0; axis < buffer.dimensions(); ++axis)
    parameter.dim(axis).set_bounds(0, buffer.dim(axis).extent()).set_stride(buffer.dim(axis).stride());
}

template <class T, class Filter>
Contestant contestant_of(Filter filter, const Array& image, const Array& output) {
  const Halide::Buffer<> source = buffer_of<T>(image);
  Halide::Buffer<> result = buffer_of<T>(output);
  ImageParam parameter(source.type(), source.dimensions());
  parameter.set(source);
  const Func out = filter(parameter);
  fix_layout(parameter, source);
  fix_layout(out.output_buffer(), result);

  const Halide::Target target = fastest_target();
  // The buffers are views, so `run` holds the arrays; and `compile` keeps its code, so that unloading is not timed.
  return {.name = "Halide",
          .output = output,
          .run = [pipeline = Halide::Pipeline(out), result, target, image,
                  output]() mutable { pipeline.realize(result, target); },
          .compile = [kept = std::vector<Halide::Pipeline>(), out,
                      target]() mutable { kept.emplace_back(out).compile_jit(target); }};
}

}  // namespace

std::string start_halide(int threads) {
  setenv("HL_NUM_THREADS", std::to_string(threads).c_str(), 1);
  return fmt::format("Halide, target {}", fastest_target().to_string());
}

Contestant halide_blur(const Array& image, const Array& output) {
  return contestant_of<std::uint16_t>(blur, image, output);
}

Contestant halide_harris(const Array& image, const Array& output) {
  return contestant_of<float>(harris, image, output);
}

Contestant halide_unsharp(const Array& image, const Array& output) {
  return contestant_of<std::uint8_t>(unsharp, image, output);
}

Contestant halide_transpose(const Array& image, const Array& output) {
  return contestant_of<float>(transpose, image, output);
}

}  // namespace tenloom::bench
