#include <tenloom/runtime/npy.hpp>

#include "runtime/files.hpp"
#include "tests/runtime/helpers.hpp"

namespace tenloom::runtime_tests {
namespace {

TEST_CASE("a typed pointer or a span is viewed with no copy") {
  std::vector<short> memory = {1, 2, 3, 4, 5, 6};
  Array::view({2, 3}, std::span(memory)).mutable_values<short>()[0] = 9;
  CHECK(memory[0] == 9);
  CHECK(Array::view({6}, memory.data()).dtype() == i16);
  CHECK_FALSE(Array::view({6}, std::span(std::as_const(memory))).is_writable());
  CHECK_FALSE(Array::view({6}, std::as_const(memory).data()).crop({1}, {2}).is_writable());
  CHECK(refusal([&] { Array::view({2, 4}, std::span(memory)); }) == "i16[2, 4] takes 8 values, but got 6");
}

TEST_CASE("a crop shares its array's memory, and keeps it alive") {
  const Array crop = counting({4, 5}).crop({1, 1}, {3, 4}).crop({1, 1}, {2, 2});
  CHECK_FALSE(crop.is_contiguous());
  CHECK(elements<int>(crop.clone()) == std::vector{12, 13, 17, 18});
  CHECK(refusal([&] { crop.values<int>(); }) ==
        "cannot use the elements of i32[2, 2] with strides [5, 1] as one span: they are not contiguous");

  const Array row = crop.crop({1, 0}, {1, 2});
  CHECK(row.contiguous().data() == static_cast<const int*>(crop.data()) + 5);
  CHECK(crop.crop({2, 0}, {0, 2}).is_contiguous());
  CHECK(counting({}).crop({}, {}).size() == 1);
}

TEST_CASE("a crop must lie inside its array") {
  const Array array = counting({4, 5});
  CHECK(refusal([&] { array.crop({0, 3}, {4, 3}); }) ==
        "cannot crop [4, 3] at [0, 3] from i32[4, 5]: it does not fit along axis 1");
  CHECK(refusal([&] { array.crop({-1, 0}, {1, 1}); }).ends_with("along axis 0"));
  CHECK(refusal([&] { array.crop({INT64_MAX, 0}, {INT64_MAX, 1}); }).ends_with("along axis 0"));
  CHECK(refusal([&] { array.crop({0}, {1, 1}); }).ends_with("one number for every axis"));
}

TEST_CASE("a clone follows strides of any sign") {
  const std::vector<int> memory = {0, 1, 2, 3, 4, 5};
  const auto cloned = [&](std::vector<std::int64_t> shape, std::vector<std::int64_t> strides, int first) {
    return elements<int>(Array::strided_view(i32, std::move(shape), std::move(strides), &memory[first]).clone());
  };
  CHECK(cloned({3, 2}, {1, 3}, 0) == std::vector{0, 3, 1, 4, 2, 5});
  CHECK(cloned({2, 3}, {-3, -1}, 5) == std::vector{5, 4, 3, 2, 1, 0});
  CHECK(cloned({2, 1, 2}, {0, INT64_MIN, 1}, 1) == std::vector{1, 2, 1, 2});
  CHECK(refusal([&] { cloned({2, 3}, {1}, 0); }) == "cannot view i32[2, 3] with strides [1]: it takes 2 strides");
  CHECK(refusal([&] { cloned({2}, {INT64_MIN}, 0); }).ends_with("overflow 64 bits"));
}

TEST_CASE("a crop is saved without its gaps") {
  const TemporaryFolder folder;
  save_npy(folder.path() / "crop.npy", counting({3, 3}).crop({1, 1}, {2, 2}));
  CHECK(elements<int>(load_npy(folder.path() / "crop.npy")) == std::vector{4, 5, 7, 8});
}

}  // namespace
}  // namespace tenloom::runtime_tests
