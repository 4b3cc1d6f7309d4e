#pragma once

// Pictures as `f32` arrays of shape [1, channels, rows, columns].

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <stdexcept>
#include <vector>

#include <fmt/core.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <tenloom/tenloom.hpp>

namespace picture {

using tenloom::Array;

inline std::int64_t channels(const Array& image) { return image.shape()[1]; }
inline std::int64_t rows(const Array& image) { return image.shape()[2]; }
inline std::int64_t columns(const Array& image) { return image.shape()[3]; }

inline float at(const Array& image, std::int64_t channel, std::int64_t y, std::int64_t x) {
  return image.values<float>()[(channel * rows(image) + y) * columns(image) + x];
}

/// The picture whose values are `value(channel, y, x)`.
template <class Value>
Array generate(std::int64_t depth, std::int64_t height, std::int64_t width, const Value& value) {
  Array image = Array::uninitialized(tenloom::f32, {1, depth, height, width});
  float* next = image.mutable_values<float>().data();
  for (std::int64_t channel = 0; channel < depth; ++channel)
    for (std::int64_t y = 0; y < height; ++y)
      for (std::int64_t x = 0; x < width; ++x) *next++ = value(channel, y, x);
  return image;
}

/// The top left corner, of at most the given size.
inline Array crop(const Array& image, std::int64_t height, std::int64_t width) {
  return generate(channels(image), std::min(height, rows(image)), std::min(width, columns(image)),
                  [&](auto channel, auto y, auto x) { return at(image, channel, y, x); });
}

/// The largest difference between pictures of one shape, over the largest magnitude in `expected`; or NaN if any is.
inline double relative_error(const Array& actual, const Array& expected) {
  const float* next = actual.values<float>().data();
  double worst = 0;
  double largest = std::numeric_limits<float>::min();
  for (const double value : expected.values<float>()) {
    const double difference = std::abs(*next++ - value);
    if (std::isnan(difference)) return difference;
    worst = std::max(worst, difference);
    largest = std::max(largest, std::abs(value));
  }
  return worst / largest;
}

/// Red, green and blue as `u8` of shape [rows, columns, 3], whatever channels the file has. Throws if it cannot be
/// read.
inline Array load_bytes(const char* path) {
  int width = 0;
  int height = 0;
  const std::shared_ptr<stbi_uc> bytes(stbi_load(path, &width, &height, nullptr, 3), stbi_image_free);
  if (!bytes) {
    const char* reason = stbi_failure_reason();
    throw std::runtime_error(fmt::format("cannot read the picture {}: {}", path, reason ? reason : "it is damaged"));
  }
  return Array::view({height, width, 3}, bytes.get(), bytes);
}

/// The same as a picture, from 0 to 1.
inline Array load(const char* path) {
  const Array file = load_bytes(path);
  const auto bytes = file.values<std::uint8_t>();
  const std::int64_t width = file.shape()[1];
  return generate(3, file.shape()[0], width,
                  [&](auto channel, auto y, auto x) { return bytes[(y * width + x) * 3 + channel] / 255.0F; });
}

/// Overlapping red, green and blue discs on a chequerboard.
inline Array draw() {
  return generate(3, 240, 320, [](auto channel, auto y, auto x) {
    const double angle = 2.1 * channel;
    if (std::hypot(x - 160 - 45 * std::sin(angle), y - 130 + 45 * std::cos(angle)) < 70) return 0.95F;
    return (x / 40 + y / 40) % 2 == 0 ? 0.1F : 0.35F;
  });
}

/// Writes a PNG file with the channels side by side in grey, each scaled to its brightest value and shrunk if large.
inline void save_contact_sheet(const char* path, const Array& image) {
  constexpr std::int64_t across = 4;
  constexpr std::int64_t longest_side = 640;
  const std::int64_t step = (std::max(rows(image), columns(image)) - 1) / longest_side + 1;
  const std::int64_t height = (rows(image) - 1) / step + 1;
  const std::int64_t width = (columns(image) - 1) / step + 1;
  const std::int64_t area = rows(image) * columns(image);
  const int sheet_height = height * ((channels(image) - 1) / across + 1);
  const int sheet_width = width * across;

  std::vector<std::uint8_t> sheet(sheet_height * sheet_width);
  for (std::int64_t channel = 0; channel < channels(image); ++channel) {
    const float brightest = std::max(1e-6F, std::ranges::max(image.values<float>().subspan(channel * area, area)));
    std::uint8_t* corner = &sheet[channel / across * height * sheet_width + channel % across * width];
    // The square root brings out weak responses.
    for (std::int64_t y = 0; y < height; ++y)
      for (std::int64_t x = 0; x < width; ++x)
        corner[y * sheet_width + x] = 255 * std::sqrt(at(image, channel, y * step, x * step) / brightest);
  }
  if (stbi_write_png(path, sheet_width, sheet_height, 1, sheet.data(), sheet_width) == 0)
    throw std::runtime_error(fmt::format("cannot write {}", path));
}

}  // namespace picture
