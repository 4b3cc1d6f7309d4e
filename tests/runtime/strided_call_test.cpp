#include <tenloom/runtime/kernel.hpp>

#include <algorithm>

#include "runtime/compiled.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/runtime/sizes.hpp"
#include "tests/support/allocations.hpp"

namespace tenloom::runtime_tests {
namespace {

/// Takes the strided `a` and the plain `b`. Its output `c` overwrites `a`, and `seen` gets the dimensions and strides.
Kernel reporter() {
  const std::vector<Size> shape = {named("h", 0), named("w", 1)};
  const embedded::Entry entry = [](embedded::Call*, void* const* buffers, const std::int64_t* variables) {
    std::copy_n(variables, 4, static_cast<std::int64_t*>(buffers[3]));
  };
  return Kernel({.signature = {.name = "report",
                               .dimensions = {"h", "w"},
                               .inputs = {{"a", i32, shape, true}, {"b", i32, shape}},
                               .outputs = {{"c", i32, shape, true, 0}, {"seen", i64, {number(4)}}}},
                 .code = {entry}});
}

std::string refusal_of(const Array& a, const Array& c) {
  return refusal([&] { reporter().into({a, a.clone()}, {c, Array(i64, {4})}); });
}

Array with_strides(const Array& memory, std::vector<std::int64_t> shape, std::vector<std::int64_t> strides) {
  return Array::strided_view(i32, std::move(shape), std::move(strides), memory.mutable_values<int>().data() + 20);
}

TEST_CASE("strides follow the dimensions, and those that do not matter are 0") {
  const Array memory = counting({8, 10});
  const auto seen = [](const Array& a) { return elements<std::int64_t>(reporter()(a, a.clone())[1]); };
  CHECK(seen(memory.crop({1, 1}, {2, 3})) == std::vector<std::int64_t>{2, 3, 10, 3});
  CHECK(seen(with_strides(memory, {2, 3}, {0, 1})) == std::vector<std::int64_t>{2, 3, 0, 3});
  CHECK(seen(with_strides(memory, {1, 3}, {-7, 1})) == std::vector<std::int64_t>{1, 3, 0, 0});
  CHECK(seen(with_strides(memory, {2, 1}, {4, -7})) == std::vector<std::int64_t>{2, 1, 4, 1});
  CHECK(seen(with_strides(memory, {2, 0}, {-1, 5})) == std::vector<std::int64_t>{2, 0, 0, 0});
}

TEST_CASE("an argument's layout must suit its parameter") {
  const Array memory = counting({8, 10});
  const Array crop = memory.crop({0, 0}, {2, 3});
  CHECK_THROWS_WITH(reporter()(crop, crop),
                    "cannot call report: input b is i32[2, 3] with strides [10, 1], but must be contiguous\n"
                    "  help: pass a contiguous array, such as clone() gives, or declare b strided");
  CHECK(refusal_of(with_strides(memory, {2, 3}, {1, 2}), crop).ends_with("must be contiguous and no stride negative"));
  CHECK(refusal_of(with_strides(memory, {2, 3}, {-3, 1}), crop).ends_with("no stride negative"));
  CHECK(refusal_of(crop, with_strides(memory, {2, 3}, {2, 1})) ==
        "cannot call report: output c is i32[2, 3] with strides [2, 1], so its rows may overlap one another");
}

TEST_CASE("an output may be exactly the input that it overwrites, and no other") {
  const Array memory = counting({8, 10});
  const Array crop = memory.crop({2, 0}, {2, 3});
  const Kernel kernel = reporter();
  const Array plain = crop.clone();
  const Array seen(i64, {4});
  kernel.into({crop, plain}, {crop, seen});
  const std::int64_t before = testing::allocations();
  kernel.into({crop, plain}, {crop, seen});
  CHECK(testing::allocations() == before);

  CHECK(refusal_of(crop, with_strides(memory, {2, 3}, {20, 1})).starts_with("cannot call report: output c overlaps"));
  CHECK(refusal([&] { kernel.into({plain, plain}, {plain, seen}); }) ==
        "cannot call report: output c overlaps input b by 24 bytes");
}

TEST_CASE("two crops of an image are refused just if they partly overlap") {
  const Array image = counting({6, 7});
  const Array read = image.crop({2, 2}, {2, 2});
  for (int y = 0; y <= 4; ++y) {
    for (int x = 0; x <= 5; ++x) {
      const bool overlaps = std::abs(y - 2) < 2 && std::abs(x - 2) < 2 && (y != 2 || x != 2);
      CHECK(refusal_of(read, image.crop({y, x}, {2, 2})).starts_with("cannot call") == overlaps);
    }
  }
}

}  // namespace
}  // namespace tenloom::runtime_tests
