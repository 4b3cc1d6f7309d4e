#include <tenloom/runtime/tile_kernels.hpp>

#include "runtime/target.hpp"
#include "tests/runtime/helpers.hpp"

namespace tenloom::runtime_tests {
namespace {

/// The four windows of 2 by 2 in an image of 3 by 3.
template <class T>
Patches<T> windows(const T* image, T* out) {
  return {.out = out,
          .out_stride = 4,
          .image = image,
          .channel_stride = 9,
          .row_stride = 3,
          .column_stride = 1,
          .channels = 1,
          .height = 3,
          .width = 3,
          .kernel_rows = 2,
          .kernel_columns = 2,
          .stride_y = 1,
          .stride_x = 1,
          .dilation_y = 1,
          .dilation_x = 1,
          .output_width = 2,
          .count = 4};
}

TEST_CASE_TEMPLATE("the packer and the tile make a convolution on their own", T, float, double) {
  const std::vector<T> image = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  const std::vector<T> weights = {1, 1, 1, 1, 2, 0, 0, -1};
  for (const Target& target : all_targets()) {
    if (!runs_here(target)) continue;
    const TileKernels kernels(target.name);
    std::vector<T> patches(16);
    std::vector<T> result(8);
    kernels.pack_patches(windows(image.data(), patches.data()));
    kernels.tile(Tile<T>{.c = result.data(),
                         .c_row_stride = 4,
                         .a = weights.data(),
                         .a_row_stride = 4,
                         .a_depth_stride = 1,
                         .b = patches.data(),
                         .b_depth_stride = 4,
                         .rows = 2,
                         .columns = 4,
                         .depth = 4});
    CHECK(result == std::vector<T>{12, 16, 24, 28, -3, -2, 0, 1});
  }
}

TEST_CASE("the tile kernels are only for targets that run here") {
  CHECK(TileKernels().tile_columns(f32) == target_named("native").tile_columns(f32));
  CHECK(TileKernels("generic").tile_rows() == 4);
  CHECK(refusal([] { TileKernels("sse"); }) == "there is no target named \"sse\"");
  for (const Target& target : all_targets()) {
    if (!runs_here(target)) CHECK_THROWS_AS(TileKernels(target.name), Error);
  }
}

TEST_CASE("the packer refuses an output of no width") {
  Patches<float> task = windows<float>(nullptr, nullptr);
  task.output_width = 0;
  CHECK(refusal([&] { TileKernels().pack_patches(task); }) ==
        "cannot pack patches: output_width is 0, but must be at least 1");
}

}  // namespace
}  // namespace tenloom::runtime_tests
