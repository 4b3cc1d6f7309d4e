#include "bench/images.hpp"

#include <fmt/core.h>

#include "bench/arrays.hpp"
#include "bench/halide.hpp"
#include "bench/schedules.hpp"

namespace tenloom::bench {
namespace {

/// The size of every result, which the files in `schedules/` state too. A stencil's input is larger by its border.
constexpr std::int64_t height = 1536;
constexpr std::int64_t width = 2560;

using Peer = Contestant (*)(const Array& image, const Array& output);

Row image_row(const std::string& name, DType type, Peer peer, Array (*make_image)()) {
  const auto prepare = [=] {
    const Array image = make_image();
    return Problem{
        .program = load_schedule(name), .inputs = {image}, .peers = {peer(image, Array(type, {height, width}))}};
  };
  return {.family = "image",
          .name = fmt::format("{} {}x{} {}", name, height, width, name_of(type)),
          .type = type,
          .prepare = prepare};
}

}  // namespace

Row blur_row() {
  // With 14 bits to a pixel, a sum of three fits.
  return image_row("blur", u16, halide_blur, [] { return random_integers(u16, {height + 2, width + 2}, 1, 1 << 14); });
}

Row harris_row() {
  return image_row("harris", f32, halide_harris, [] { return random_array(f32, {height + 4, width + 4}, 1); });
}

Row unsharp_row() {
  return image_row("unsharp", u8, halide_unsharp, [] { return random_integers(u8, {height + 4, width + 4}, 1, 256); });
}

Row transpose_row() {
  return image_row("transpose", f32, halide_transpose, [] { return random_array(f32, {width, height}, 1); });
}

}  // namespace tenloom::bench
