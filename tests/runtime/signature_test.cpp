#include <array>

#include <doctest/doctest.h>

#include "tests/runtime/sizes.hpp"

namespace tenloom::runtime_tests {
namespace {

std::int64_t value_of(const Size& size) { return size.evaluate(std::array<std::int64_t, 2>{5, 7}).value(); }

TEST_CASE("a size is a function of the dimensions") {
  CHECK(value_of(Size{}) == 0);
  CHECK(value_of(named("m", 1)) == 7);
  CHECK(value_of(named("n", 0) * named("m", 1) + number(2)) == 37);
  CHECK(value_of(combine(named("n", 0), Size::Kind::min, "min", number(6))) == 5);
  CHECK(value_of(combine(named("n", 0), Size::Kind::max, "max", number(6))) == 6);

  Size deep = number(0);
  for (int i = 0; i < 1000; ++i) deep = number(1) + deep;
  CHECK(value_of(deep) == 1000);
}

TEST_CASE("a size's division floors, and gives 0 for a zero divisor") {
  CHECK(value_of(number(-7) / number(2)) == -4);
  CHECK(value_of(number(7) / number(-2)) == -4);
  CHECK(value_of(number(-8) / number(2)) == -4);
  CHECK(value_of(number(-7) % number(2)) == 1);
  CHECK(value_of(number(7) % number(-2)) == -1);
  CHECK(value_of(number(7) / number(0)) == 0);
  CHECK(value_of(number(7) % number(0)) == 0);
  CHECK(value_of(number(INT64_MIN) % number(-1)) == 0);
}

TEST_CASE("a size that overflows has no value") {
  CHECK_FALSE((number(INT64_MAX) + number(1)).evaluate({}));
  CHECK_FALSE((number(INT64_MAX) * number(2) * number(0)).evaluate({}));
  CHECK_FALSE((number(INT64_MIN) / number(-1)).evaluate({}));
}

}  // namespace
}  // namespace tenloom::runtime_tests
