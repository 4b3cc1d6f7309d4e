#include "tests/support/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <random>

#include "runtime/format.hpp"

namespace tenloom::testing {
namespace {

/// An array of `element(zero, bits)`, for a zero of the element type and random bits. The standard fixes the engine's
/// output but not that of its distributions, so this way a seed means the same everywhere.
template <class Element>
Array generate(DType type, std::vector<std::int64_t> shape, std::uint64_t seed, const Element& element) {
  Array array = Array::uninitialized(type, std::move(shape));
  std::mt19937_64 engine(seed);
  visit_dtype(type, [&]<class T>(T zero) {
    for (T& value : array.mutable_values<T>()) value = element(zero, engine());
  });
  return array;
}

std::vector<std::int64_t> point_at(std::span<const std::int64_t> shape, std::int64_t offset) {
  std::vector<std::int64_t> point(shape.size());
  for (auto axis = std::ssize(shape) - 1; axis >= 0; offset /= shape[axis--]) point[axis] = offset % shape[axis];
  return point;
}

template <class T>
double largest_finite(std::span<const T> values) {
  double largest = 0;
  for (const T value : values) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(static_cast<double>(value)));
  }
  return largest;
}

template <class T>
std::string first_difference_as(const Array& got, const Array& expected, double tolerance) {
  const std::span<const T> a(static_cast<const T*>(got.data()), got.size());
  const std::span<const T> b(static_cast<const T*>(expected.data()), expected.size());
  const double allowed = tolerance * largest_finite(b);
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] && std::signbit(a[i]) == std::signbit(b[i])) continue;
    if constexpr (FloatElement<T>) {
      if (std::isnan(a[i]) && std::isnan(b[i])) continue;
      if (tolerance > 0 && std::abs(static_cast<double>(a[i]) - b[i]) <= allowed) continue;
    }
    return fmt::format("at [{}] of {}: got {}, expected {}",
                       fmt::join(point_at(got.shape(), static_cast<std::int64_t>(i)), ", "),
                       describe(got.dtype(), got.shape()), +a[i], +b[i]);
  }
  return "";
}

}  // namespace

Array whole_numbers(DType type, std::vector<std::int64_t> shape, std::uint64_t seed, int largest) {
  const std::int64_t least = is_float(type) || is_signed(type) ? -largest : 0;
  const std::int64_t most = type == boolean ? std::min(largest, 1) : largest;
  return generate(type, std::move(shape), seed, [&]<class T>(T, std::uint64_t bits) {
    return static_cast<T>(least + static_cast<std::int64_t>(bits % (most - least + 1)));
  });
}

Array random_values(DType type, std::vector<std::int64_t> shape, std::uint64_t seed) {
  return generate(type, std::move(shape), seed, []<class T>(T, std::uint64_t bits) {
    if constexpr (FloatElement<T>)
      return static_cast<T>(static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63);
    else
      return static_cast<T>(std::same_as<T, bool> ? bits % 2 : bits);
  });
}

std::string first_difference(const Array& got, const Array& expected, double tolerance) {
  if (got.dtype() != expected.dtype() || !std::ranges::equal(got.shape(), expected.shape())) {
    return fmt::format("got {}, expected {}", describe(got.dtype(), got.shape()),
                       describe(expected.dtype(), expected.shape()));
  }
  // Bools are compared as bytes, so that one which was never written shows.
  return visit_dtype(got.dtype() == boolean ? u8 : got.dtype(),
                     [&]<class T>(T) { return first_difference_as<T>(got, expected, tolerance); });
}

}  // namespace tenloom::testing
