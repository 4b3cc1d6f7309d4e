// Vectors wider than this file's registers are passed only between its own functions, so their ABI does not matter.
#pragma GCC diagnostic ignored "-Wpsabi"

#include "runtime/routines.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "runtime/embedded/patches.hpp"
#include "runtime/embedded/simd_avx512.hpp"
#include "runtime/embedded/simd_neon.hpp"
#include "runtime/embedded/tile.hpp"
#include "tests/support/guarded.hpp"

namespace tenloom {
namespace {

using embedded::Patches;
using embedded::Tile;
using std::int64_t;
using testing::Edge;

/// The vectors of AVX-512 on the portable layer, so that their logic is tested on any CPU.
struct Wide : embedded::Generic {
  static constexpr int vector_bytes = 64;
  static constexpr int tile_rows = 2;
  static constexpr int tile_vectors = 4;
};

template <class T>
struct Implementation {
  std::string name;
  bool has_fma;
  int tile_columns;
  void (*tile)(const Tile<T>&);
  void (*pack_patches)(const Patches<T>&);
};

template <class T>
std::vector<Implementation<T>> implementations() {
  std::vector<Implementation<T>> result;
  for (const Target& target : all_targets()) {
    if (!runs_here(target)) continue;
    result.push_back(
        {std::string(target.name), target.has_fma, target.tile_columns(dtype_of<T>),
         reinterpret_cast<void (*)(const Tile<T>&)>(address_of(Routine::tile, dtype_of<T>, target)),
         reinterpret_cast<void (*)(const Patches<T>&)>(address_of(Routine::pack_patches, dtype_of<T>, target))});
  }
  if constexpr (std::is_same_v<T, float>) {
    result.push_back({"wide", false, 64, embedded::tile<Wide, T>, embedded::pack_patches<Wide, T>});
  }
  return result;
}

struct Axis {
  int64_t extent;
  int64_t stride;
};

/// Random values that just cover some strided axes, against a page that faults.
template <class T>
class Operand {
 public:
  Operand(std::initializer_list<Axis> axes, Edge edge) {
    int64_t size = 1;
    for (const auto [extent, stride] : axes) {
      size += (extent - 1) * std::abs(stride);
      origin_ -= (extent - 1) * std::min<int64_t>(stride, 0);
    }
    array_ = testing::guarded_output(dtype_of<T>, {size}, edge);
    std::minstd_rand random(size);
    std::uniform_real_distribution<T> values(-1, 1);
    for (T& value : array_.mutable_values<T>()) value = values(random);
  }

  T* origin() const { return array_.mutable_values<T>().data() + origin_; }

  /// Whether `actual` and `expected`, each given the origin, change these values in the same way to the bit.
  bool changes_alike(const auto& actual, const auto& expected) const {
    const Array copy = array_.clone();
    actual(origin());
    expected(copy.mutable_values<T>().data() + origin_);
    return std::memcmp(array_.data(), copy.data(), copy.bytes()) == 0;
  }

 private:
  Array array_{dtype_of<T>, {0}};
  int64_t origin_ = 0;
};

template <class T>
void plain_tile(const Tile<T>& task, T* c, bool fused) {
  for (int64_t i = 0; i < task.rows; ++i) {
    for (int64_t j = 0; j < task.columns; ++j) {
      T sum = 0;
      for (int64_t block = 0; block < (task.blocks ? task.block_count : 1); ++block) {
        for (int64_t k = 0; k < task.depth; ++k) {
          const T a =
              task.a[(task.blocks ? task.blocks[2 * block] : 0) + i * task.a_row_stride + k * task.a_depth_stride];
          const T b = task.b[(task.blocks ? task.blocks[2 * block + 1] : 0) + k * task.b_depth_stride + j];
          sum = fused ? std::fma(a, b, sum) : a * b + sum;
        }
      }
      T& element = c[i * task.c_row_stride + j];
      element = task.accumulate ? element + sum : sum;
    }
  }
}

/// Gives `task` its operands and compares it with plain loops. Its blocks reach two elements into `a` and three into
/// `b`.
template <class T>
bool tile_agrees(const Implementation<T>& implementation, Tile<T> task, Edge edge) {
  const int64_t blocks = task.blocks ? 2 : 1;
  const Operand<T> a({{task.rows, task.a_row_stride}, {task.depth, task.a_depth_stride}, {blocks, 2}}, edge);
  const Operand<T> b({{task.depth, task.b_depth_stride}, {task.columns, 1}, {blocks, 3}}, edge);
  const Operand<T> c({{task.rows, task.c_row_stride}, {task.columns, 1}}, edge);
  task.a = a.origin();
  task.b = b.origin();
  task.c = c.origin();
  return c.changes_alike([&](T*) { implementation.tile(task); },
                         [&](T* out) { plain_tile(task, out, implementation.has_fma); });
}

template <class T>
void plain_patches(const Patches<T>& task, T* out) {
  for (int64_t row = 0; row < task.channels * task.kernel_rows * task.kernel_columns; ++row) {
    const int64_t c = row / task.kernel_columns / task.kernel_rows;
    const int64_t r = row / task.kernel_columns % task.kernel_rows;
    const int64_t s = row % task.kernel_columns;
    for (int64_t q = 0; q < task.count; ++q) {
      const int64_t y = (task.first + q) / task.output_width * task.stride_y + r * task.dilation_y - task.pad_top;
      const int64_t x = (task.first + q) % task.output_width * task.stride_x + s * task.dilation_x - task.pad_left;
      const bool inside = y >= 0 && y < task.height && x >= 0 && x < task.width;
      out[row * task.out_stride + q] =
          inside ? task.image[c * task.channel_stride + y * task.row_stride + x * task.column_stride] : 0;
    }
  }
}

/// Gives `task` its image and output, and compares it with plain loops.
template <class T>
bool patches_agree(const Implementation<T>& implementation, Patches<T> task, Edge edge) {
  const Operand<T> image(
      {{task.channels, task.channel_stride}, {task.height, task.row_stride}, {task.width, task.column_stride}}, edge);
  const Operand<T> out({{task.channels * task.kernel_rows * task.kernel_columns, task.out_stride}, {task.count, 1}},
                       edge);
  task.image = image.origin();
  task.out = out.origin();
  return out.changes_alike([&](T*) { implementation.pack_patches(task); }, [&](T* to) { plain_patches(task, to); });
}

/// A square kernel over a dense square image.
template <class T>
Patches<T> square_patches(int64_t size, int64_t kernel, int64_t stride, int64_t pad) {
  return {.channel_stride = size * size,
          .row_stride = size,
          .column_stride = 1,
          .channels = 4,
          .height = size,
          .width = size,
          .kernel_rows = kernel,
          .kernel_columns = kernel,
          .stride_y = stride,
          .stride_x = stride,
          .dilation_y = 1,
          .dilation_x = 1,
          .pad_top = pad,
          .pad_left = pad,
          .output_width = (size + 2 * pad - kernel) / stride + 1};
}

template <class Isa>
void check_describes(std::string_view name) {
  const Target& target = target_named(name);
  CHECK(Isa::vector_bytes == target.vector_bytes);
  CHECK(Isa::tile_rows == target.tile_rows);
  CHECK(Isa::tile_vectors == target.tile_vectors);
  CHECK(Isa::has_fma == target.has_fma);
}

TEST_CASE("the SIMD layer and the table of targets agree") {
  check_describes<embedded::Generic>("generic");
#if defined(__x86_64__)
  check_describes<embedded::Avx2>("avx2");
  check_describes<embedded::Avx512>("avx512");
#elif defined(__aarch64__)
  check_describes<embedded::Neon>("neon");
#endif
}

TEST_CASE_TEMPLATE("the tile is exact for every small shape", T, float, double) {
  const int64_t blocks[] = {2, 0, 0, 3, 1, 1};
  for (const auto& implementation : implementations<T>()) {
    for (int64_t rows = 1; rows <= 14; ++rows) {
      for (int64_t columns = 1; columns <= 2 * implementation.tile_columns + 2; ++columns) {
        INFO(fmt::format("{}: {} by {}", implementation.name, rows, columns));
        const Tile<T> dense{.c_row_stride = columns,
                            .a_row_stride = 5,
                            .a_depth_stride = 1,
                            .b_depth_stride = columns,
                            .rows = rows,
                            .columns = columns,
                            .depth = 5,
                            .accumulate = rows % 2};
        const Tile<T> strided{.c_row_stride = -columns - 3,
                              .a_row_stride = columns % 3 - 1,
                              .a_depth_stride = -7,
                              .b_depth_stride = (rows % 3 - 1) * 9,
                              .rows = rows,
                              .columns = columns,
                              .depth = 2,
                              .blocks = blocks,
                              .block_count = 3,
                              .accumulate = 1 - rows % 2};
        for (const Edge edge : {Edge::start, Edge::end}) {
          REQUIRE(tile_agrees(implementation, dense, edge));
          REQUIRE(tile_agrees(implementation, strided, edge));
        }
      }
    }
  }
}

TEST_CASE_TEMPLATE("empty tiles and patches read nothing", T, float, double) {
  for (const auto& implementation : implementations<T>()) {
    implementation.tile({.rows = 0, .columns = 16, .depth = 4});
    implementation.tile({.rows = 6, .columns = -1, .depth = 4});
    implementation.pack_patches({.channels = 1, .kernel_rows = 1, .kernel_columns = 1, .count = 0});

    std::vector<T> c(40, T{-1});
    implementation.tile({.c = c.data(), .c_row_stride = 20, .rows = 2, .columns = 20, .depth = 0, .accumulate = 1});
    CHECK(c == std::vector<T>(40, -1));
    implementation.tile({.c = c.data(), .c_row_stride = 20, .rows = 2, .columns = 20, .depth = -3});
    CHECK(c == std::vector<T>(40, 0));
  }
}

TEST_CASE_TEMPLATE("the packer is exact for every tile of small images", T, float, double) {
  for (const auto& implementation : implementations<T>()) {
    for (int64_t size = 1; size <= 20; ++size) {
      for (const auto [kernel, stride, pad] :
           {std::array{1, 1, 0}, {3, 1, 1}, {3, 1, 0}, {3, 2, 1}, {1, 2, 0}, {7, 2, 3}, {2, 3, 1}}) {
        if (size + 2 * pad < kernel) continue;
        Patches<T> task = square_patches<T>(size, kernel, stride, pad);
        const int64_t positions = task.output_width * task.output_width;
        task.out_stride = implementation.tile_columns;
        for (; task.first < positions; task.first += task.out_stride) {
          task.count = std::min(task.out_stride, positions - task.first);
          INFO(fmt::format("{}: size {}, kernel {}, stride {}, from {}", implementation.name, size, kernel, stride,
                           task.first));
          for (const Edge edge : {Edge::start, Edge::end}) REQUIRE(patches_agree(implementation, task, edge));
        }
      }
    }
  }
}

TEST_CASE_TEMPLATE("the packer is exact for any geometry", T, float, double) {
  std::minstd_rand random;
  const auto between = [&](int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(random); };
  for (const auto& implementation : implementations<T>()) {
    for (int trial = 0; trial < 1000; ++trial) {
      const int64_t largest_kernel = trial % 20 == 0 ? 14 : 3;  // Enough taps to overflow the list of loads.
      Patches<T> task{.column_stride = trial % 3 == 0 ? between(-2, 3) : 1,
                      .channels = between(1, 7),
                      .height = between(1, 12),
                      .width = between(1, 40),
                      .kernel_rows = between(1, largest_kernel),
                      .kernel_columns = between(1, largest_kernel),
                      .stride_y = between(1, 3),
                      .stride_x = between(1, 4),
                      .dilation_y = between(1, 3),
                      .dilation_x = between(1, 3),
                      .pad_top = between(-2, 4),
                      .pad_left = between(-2, 4),
                      .output_width = between(1, 40),
                      .first = between(0, 30),
                      .count = between(1, 140)};
      task.out_stride = task.count + between(0, 2);
      task.row_stride = trial % 2 == 0 ? task.width : between(-50, 50);
      task.channel_stride = between(-500, 500);
      if (trial % 50 == 1) task.dilation_x = task.pad_left = int64_t{1} << 32;  // Too far for a lane to count.
      INFO(fmt::format("{}: trial {}", implementation.name, trial));
      for (const Edge edge : {Edge::start, Edge::end}) REQUIRE(patches_agree(implementation, task, edge));
    }
  }
}

}  // namespace
}  // namespace tenloom
