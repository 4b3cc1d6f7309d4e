#pragma once

// The weights of the demo's filters: oriented edges, colour opponents, blurs and spots.

#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include <tenloom/tenloom.hpp>

namespace filters {

inline constexpr int radius = 3;
inline constexpr int window = 2 * radius + 1;

/// A weight for each of red, green and blue, times a pattern over the offsets from the middle of the window.
struct Filter {
  std::array<double, 3> colour;
  std::function<double(int y, int x)> pattern;
  float bias = 0;
};

inline auto blur(double width) {
  const double spread = 2 * width * width;
  return [=](int y, int x) { return std::exp(-(x * x + y * y) / spread) / (std::numbers::pi * spread); };
}

inline auto edge(double angle) {
  return [=](int y, int x) { return (x * std::cos(angle) + y * std::sin(angle)) * blur(1.2)(y, x); };
}

inline auto spot(double sign) {
  return [=](int y, int x) { return sign * (blur(0.7)(y, x) - blur(1.2)(y, x)); };
}

inline std::vector<Filter> bank() {
  constexpr std::array grey{0.3, 0.6, 0.1};
  std::vector<Filter> all{
      {grey, blur(0.7)},       {grey, blur(2)},         {grey, spot(1), -0.005F},     {grey, spot(-1), -0.005F},
      {{1, -1, 0}, blur(1.2)}, {{-1, 1, 0}, blur(1.2)}, {{-0.5, -0.5, 1}, blur(1.2)}, {{0.5, 0.5, -1}, blur(1.2)},
  };
  for (int turn = 0; turn < 8; ++turn) all.push_back({grey, edge(turn * std::numbers::pi / 4), -0.01F});
  return all;
}

/// Shaped [filters, 3, window, window].
inline tenloom::Array weights(const std::vector<Filter>& all) {
  std::vector<float> values;
  for (const Filter& filter : all)
    for (const double share : filter.colour)
      for (int y = -radius; y <= radius; ++y)
        for (int x = -radius; x <= radius; ++x) values.push_back(share * filter.pattern(y, x));
  return tenloom::Array::of<float>({std::ssize(all), 3, window, window}, values);
}

/// Shaped [filters, 1, 1], to broadcast over the responses.
inline tenloom::Array biases(const std::vector<Filter>& all) {
  std::vector<float> values(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) values[i] = all[i].bias;
  return tenloom::Array::of<float>({std::ssize(all), 1, 1}, values);
}

}  // namespace filters
