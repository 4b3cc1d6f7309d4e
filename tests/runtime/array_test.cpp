#include "tests/runtime/helpers.hpp"

namespace tenloom::runtime_tests {
namespace {

TEST_CASE("element types are found by name") {
  for (const DType type : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64}) {
    CHECK(dtype_named(name_of(type)) == type);
  }
  CHECK(dtype_named("bool") == boolean);
  CHECK_FALSE(dtype_named("float"));
}

TEST_CASE("a new array is aligned and holds zeros") {
  for (const std::int64_t size : {0, 1, 17, 1 << 20}) {
    const Array array(f32, {size});
    CHECK(reinterpret_cast<std::uintptr_t>(array.data()) % 64 == 0);
    CHECK(array.bytes() == 4 * size);
    CHECK(elements<float>(array) == std::vector<float>(size));
  }
  CHECK(Array(f64, {}).size() == 1);
}

TEST_CASE("copies of an array share its elements, and clones do not") {
  const Array array = Array::of<int>({2}, {1, 2});
  const Array clone = array.clone();
  Array(array).mutable_values<int>()[0] = 9;
  CHECK(elements<int>(array) == std::vector{9, 2});
  CHECK(elements<int>(clone) == std::vector{1, 2});
}

TEST_CASE("a view keeps its owner alive") {
  auto owner = std::make_shared<float>(3.0F);
  const std::weak_ptr<float> watcher = owner;
  {
    const Array view = Array::view(f32, {}, owner.get(), owner);
    owner.reset();
    CHECK(view.values<float>()[0] == 3.0F);
    CHECK_FALSE(watcher.expired());
  }
  CHECK(watcher.expired());
}

TEST_CASE("impossible arrays are refused") {
  CHECK(refusal([] { return Array(f32, {3, -1}); }) == "f32[3, -1] has the negative extent -1");
  CHECK(refusal([] { return Array(f32, std::vector<std::int64_t>(33, 1)); }) ==
        "an array cannot have rank 33: the limit is 32");
  CHECK(refusal([] { return Array(f32, {0, INT64_MAX / 2}); }).ends_with("overflows 64 bits"));
  CHECK(refusal([] { return Array(u8, {INT64_MAX / 2}); }).starts_with("cannot allocate 4611686018427387903 bytes"));
  CHECK(refusal([] { Array::of<int>({3}, {1, 2}); }) == "i32[3] takes 3 values, but got 2");
}

TEST_CASE("misuse of a view is refused") {
  alignas(4) const char bytes[8] = {};
  CHECK(refusal([&] { Array::view(f32, {1}, bytes + 1); }).ends_with("as f32[1]: it is not a multiple of 4"));
  CHECK(refusal([] { Array::view(f32, {1}, static_cast<void*>(nullptr)); }) == "cannot view a null pointer as f32[1]");
  CHECK(Array::view(f32, {0}, static_cast<void*>(nullptr)).clone().size() == 0);

  const Array view = Array::view(f32, {2}, bytes);
  CHECK(refusal([&] { view.mutable_data(); }) == "cannot write to f32[2]: it is a view of const memory");
  CHECK(refusal([&] { view.values<double>(); }) == "cannot use the elements of f32[2] as f64");
  CHECK(view.clone().is_writable());
}

}  // namespace
}  // namespace tenloom::runtime_tests
