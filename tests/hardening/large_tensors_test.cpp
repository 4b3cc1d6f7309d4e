// Tensors of more than 2^31 elements, which take little memory here because nearly all their pages are the same one.

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tenloom/runtime/tile_kernels.hpp>
#include <tenloom/tenloom.hpp>

#include "tests/support/arrays.hpp"
#include "tests/support/scheduling.hpp"

namespace tenloom::testing {
namespace {

constexpr std::int64_t two_to_31 = std::int64_t{1} << 31;

/// Zeros that take memory only where they are written.
Array sparse(DType type, std::int64_t size) {
  const std::size_t bytes = size * size_of(type);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  return Array::view(type, {size}, memory, {memory, [bytes](void* start) { munmap(start, bytes); }});
}

/// Bytes of which only those from 2^31 on can be read back, since all before them share a few pages.
Array forgetful(std::int64_t size) {
  constexpr std::int64_t window = 1 << 20;
  const Array array = sparse(u8, size);
  const int file = memfd_create("window", MFD_CLOEXEC);
  REQUIRE(ftruncate(file, window) == 0);
  int failures = 0;
  for (std::int64_t start = 0; start < two_to_31; start += window) {
    failures += mmap(static_cast<char*>(array.mutable_data()) + start, window, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) == MAP_FAILED;
  }
  close(file);
  REQUIRE(failures == 0);
  return array;
}

TEST_CASE("a map, reductions, a transposition and a gather reach past 2^31 elements") {
  constexpr std::int64_t columns = 64;
  constexpr std::int64_t rows = two_to_31 / columns + 1001;
  constexpr std::int64_t size = rows * columns;
  const Array x = sparse(u8, size);
  const std::span<std::uint8_t> bytes = x.mutable_values<std::uint8_t>();
  bytes[5] = 1;
  for (std::int64_t i = two_to_31; i < size; ++i) bytes[i] = i % 199;
  bytes[size - 7] = 250;
  std::int64_t total = 1;
  for (const std::uint8_t value : bytes.subspan(two_to_31)) total += value;
  madvise(bytes.data(), size, MADV_HUGEPAGE);  // Fewer faults, now that no more is written.

  const Array places = Array::of<std::int64_t>({4}, {size - 7, 5, two_to_31, two_to_31 - 1});
  const Array mapped = forgetful(size);
  const Array turned = forgetful(size);
  const std::span<std::uint8_t> mapped_end = mapped.mutable_values<std::uint8_t>().subspan(two_to_31);
  const std::span<std::uint8_t> turned_end = turned.mutable_values<std::uint8_t>().subspan(two_to_31);

  for (const bool is_named : {false, true}) {
    const Function function =
        function_of(fmt::format(R"(
      def f(x: u8[{0}], matrix: u8[{1}, 64], places: i64[4]) -> mapped, turned, total, picked {{
        mapped = x + 1
        turned[j: 64, i: {1}] = matrix[i, j]
        total[] = sum(k: {0}, x[k])
        picked[i: 4] = x[places[i]]
      }})",
                                is_named ? "n" : fmt::to_string(size), is_named ? "rows" : fmt::to_string(rows)));
    for (const Backend backend : {Backend::llvm, Backend::cpp}) {
      INFO("named: ", is_named, ", C++: ", backend == Backend::cpp);
      std::ranges::fill(mapped_end, 255);
      std::ranges::fill(turned_end, 255);
      const std::vector<Array> outputs = {mapped, Array::view(u8, {columns, rows}, turned.mutable_data()),
                                          Array(i64, {}), Array(u8, {4})};
      jit(function, {.backend = backend}).into({x, Array::view(u8, {rows, columns}, x.data()), places}, outputs);

      std::int64_t wrong = 0;
      for (std::int64_t i = two_to_31; i < size; ++i) {
        wrong += mapped_end[i - two_to_31] != bytes[i] + 1;
        wrong += turned_end[i - two_to_31] != bytes[i % rows * columns + i / rows];
      }
      CHECK(wrong == 0);
      CHECK(outputs[2].values<std::int64_t>()[0] == total);
      CHECK(first_difference(outputs[3], Array::of<std::uint8_t>({4}, {250, 1, two_to_31 % 199, 0})) == "");
    }
  }
}

/// A copy of a matrix of `f32`, with its rows `stride` elements apart.
Array spread(const Array& matrix, std::int64_t stride) {
  const std::int64_t rows = matrix.shape()[0];
  const std::int64_t columns = matrix.shape()[1];
  const auto room = std::make_shared<Array>(sparse(f32, (rows - 1) * stride + columns));
  float* const first = room->mutable_values<float>().data();
  for (std::int64_t row = 0; row < rows; ++row)
    std::copy_n(&matrix.values<float>()[row * columns], columns, first + row * stride);
  return Array::strided_view(f32, {rows, columns}, {stride, 1}, static_cast<void*>(first), room);
}

TEST_CASE("the tile and the packer take strides of more than 2^31 elements") {
  constexpr std::int64_t stride = two_to_31 + 3;
  const Function function = function_of(
      "def f(a: strided f32[7, 8], b: strided f32[8, 70]) -> c { c[i: 7, j: 70] = sum(k: 8, a[i, k] * b[k, j]) }");
  const std::vector<Array> dense = {whole_numbers(f32, {7, 8}, 1), whole_numbers(f32, {8, 70}, 2)};
  const Array expected = evaluate(function, dense)[0];
  const Array a = spread(dense[0], stride);
  const Array b = spread(dense[1], stride);
  Schedule on_tile(function);
  on_tile[function.outputs()[0]].tensorize(function.outputs()[0].axis(0));
  CHECK(first_difference(jit(function)(a, b)[0], expected, 1e-300) == "");
  for (const Backend backend : {Backend::llvm, Backend::cpp})
    CHECK(first_difference(jit(on_tile, {.backend = backend})(a, b)[0], expected, 1e-300) == "");

  const auto floats = [](const Array& array) { return static_cast<float*>(array.mutable_data()); };
  for (const std::string& target : runnable_targets()) {
    INFO(target);
    const Array c = spread(Array(f32, {7, 70}), stride);
    TileKernels(target).tile(Tile<float>{floats(c), stride, floats(a), stride, 1, floats(b), stride, 7, 70, 8});
    CHECK(first_difference(c.clone(), expected, 1e-300) == "");

    // As two channels of four rows under a kernel of 4 by 1, the patches are the matrix itself.
    const Array patches = spread(Array(f32, {8, 70}), stride);
    TileKernels(target).pack_patches(Patches<float>{
        floats(patches), stride, floats(b), 4 * stride, stride, 1, 2, 4, 70, 4, 1, 1, 1, 1, 1, 0, 0, 70, 0, 70});
    CHECK(first_difference(patches.clone(), dense[1]) == "");
  }
}

}  // namespace
}  // namespace tenloom::testing
