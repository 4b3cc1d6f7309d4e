// Runs camera.ten on a crop of a frame, and checks it against plain loops. It links nothing of Tenloom.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "camera.h"

namespace {

constexpr int frame_rows = 240, frame_columns = 320;
constexpr int top = 17, left = 41, rows = 131, columns = 203;

using Pixels = std::vector<std::uint8_t>;
using Counts = std::array<std::int32_t, 256>;
using Window = std::array<std::array<int, 3>, 3>;

/// Dark and light squares, with noise.
Pixels draw_frame() {
  std::minstd_rand noise(1);
  Pixels frame;
  for (int y = 0; y < frame_rows; ++y)
    for (int x = 0; x < frame_columns; ++x) frame.push_back((y / 24 + x / 24) % 2 * 192 + noise() % 64);
  return frame;
}

/// The weighted sum round one pixel of a picture of the crop's size, whose rows are `stride` apart.
int filter(const Window& window, const std::uint8_t* picture, int stride, int y, int x) {
  int total = 0;
  for (int r = 0; r < 3; ++r)
    for (int s = 0; s < 3; ++s)
      total +=
          window[r][s] * picture[std::clamp(y + r - 1, 0, rows - 1) * stride + std::clamp(x + s - 1, 0, columns - 1)];
  return total;
}

Pixels plain_edges(const std::uint8_t* crop) {
  constexpr Window binomial = {{{1, 2, 1}, {2, 4, 2}, {1, 2, 1}}};
  constexpr Window sobel_x = {{{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}}};
  constexpr Window sobel_y = {{{-1, -2, -1}, {0, 0, 0}, {1, 2, 1}}};
  Pixels blurred, edges;
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < columns; ++x) blurred.push_back((filter(binomial, crop, frame_columns, y, x) + 8) / 16);
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < columns; ++x) {
      const int gx = filter(sobel_x, blurred.data(), columns, y, x);
      const int gy = filter(sobel_y, blurred.data(), columns, y, x);
      edges.push_back(std::min(std::abs(gx) + std::abs(gy), 255));
    }
  return edges;
}

}  // namespace

int main() {
  const Pixels frame = draw_frame();
  // A crop is a pointer to its first pixel, its own size, and the frame's stride.
  const std::uint8_t* crop = &frame[top * frame_columns + left];
  Pixels edges(rows * columns);
  Counts counts{};

  std::array<char, 200> reason{};
  tenloom_context context{};
  context.error = reason.data();
  context.error_size = reason.size();
  if (camera_with(&context, crop, edges.data(), counts.data(), rows, columns, frame_columns) != TENLOOM_SUCCESS) {
    std::fprintf(stderr, "%s\n", reason.data());
    return 1;
  }

  const Pixels expected_edges = plain_edges(crop);
  Counts expected_counts{};
  for (const std::uint8_t strength : expected_edges) ++expected_counts[strength];
  const bool right = edges == expected_edges && counts == expected_counts;
  std::printf("%d of %d pixels are on an edge of full strength; plain loops %s\n", counts.back(), rows * columns,
              right ? "agree" : "disagree");
  return right ? 0 : 1;
}
