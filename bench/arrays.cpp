#include "bench/arrays.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <span>

namespace tenloom::bench {
namespace {

template <class T>
double error_of_values(std::span<const T> actual, std::span<const T> expected) {
  double worst = 0;
  double largest = std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double difference = std::abs(actual[i] - expected[i]);
    if (std::isnan(difference)) return std::numeric_limits<double>::infinity();
    worst = std::max(worst, difference);
    largest = std::max(largest, std::abs(static_cast<double>(expected[i])));
  }
  return worst / largest;
}

}  // namespace

Array random_array(DType type, const std::vector<std::int64_t>& shape, unsigned seed, double deviation) {
  std::mt19937 engine(seed);
  std::normal_distribution<double> normal(0, deviation);
  const auto draw = [&] { return normal(engine); };
  Array array = Array::uninitialized(type, shape);
  if (type == f64)
    std::ranges::generate(array.mutable_values<double>(), draw);
  else
    std::ranges::generate(array.mutable_values<float>(), draw);
  return array;
}

Array random_integers(DType type, const std::vector<std::int64_t>& shape, unsigned seed, int limit) {
  std::mt19937 engine(seed);
  std::uniform_int_distribution<int> uniform(0, limit - 1);
  const auto draw = [&] { return uniform(engine); };
  Array array = Array::uninitialized(type, shape);
  if (type == u8)
    std::ranges::generate(array.mutable_values<std::uint8_t>(), draw);
  else
    std::ranges::generate(array.mutable_values<std::uint16_t>(), draw);
  return array;
}

double relative_error(const Array& actual, const Array& expected) {
  if (expected.dtype() == u8) return error_of_values(actual.values<std::uint8_t>(), expected.values<std::uint8_t>());
  if (expected.dtype() == u16) return error_of_values(actual.values<std::uint16_t>(), expected.values<std::uint16_t>());
  return expected.dtype() == f64 ? error_of_values(actual.values<double>(), expected.values<double>())
                                 : error_of_values(actual.values<float>(), expected.values<float>());
}

}  // namespace tenloom::bench
