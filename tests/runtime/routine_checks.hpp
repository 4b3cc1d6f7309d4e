#pragma once

// Holds a tile and a packer to plain loops, with every operand against a page that faults. This is also compiled for
// AArch64 and run under emulation, so it needs only the standard library.

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include <tenloom/runtime/tile_arguments.hpp>

namespace tenloom::testing {

using embedded::Patches;
using embedded::Tile;

template <class T>
struct Implementation {
  std::string name;
  bool has_fma;
  int tile_columns;
  void (*tile)(const Tile<T>&);
  void (*pack_patches)(const Patches<T>&);
};

/// The offsets, from an operand's origin, of its first element and of the one past its last.
struct Reach {
  Reach along(std::int64_t extent, std::int64_t stride) const {
    const std::int64_t span = std::max<std::int64_t>(extent - 1, 0) * stride;
    return {first + std::min<std::int64_t>(span, 0), end + std::max<std::int64_t>(span, 0)};
  }

  std::int64_t first = 0;
  std::int64_t end = 1;
};

/// Random values between two pages that fault.
template <class T>
class Fenced {
 public:
  Fenced(unsigned seed, int protection) {
    if (mapping_ == MAP_FAILED || mprotect(values(), bytes, PROT_READ | PROT_WRITE) != 0) std::abort();
    std::mt19937 random(seed);
    for (T* value = values(); value != values() + size; ++value) {
      const auto bits = static_cast<std::int32_t>(random());
      // Two products of the least pairs are the one sum that passes 32 bits.
      *value = std::is_integral_v<T> ? static_cast<T>(bits % 8 == 0 ? -0x7FFF8000 : bits) : static_cast<T>(bits / 3e9);
    }
    if (mprotect(values(), bytes, protection) != 0) std::abort();
  }
  ~Fenced() { munmap(mapping_, bytes + 2 * fence); }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;

  /// The origin of an operand that touches one of the two pages.
  T* place(Reach reach, bool at_end) const {
    if (reach.end - reach.first > size) std::abort();
    return at_end ? values() + size - reach.end : values() - reach.first;
  }

  /// Whether `actual` and `expected`, each given the origin of such an operand, change it in the same way to the bit.
  template <class Actual, class Expected>
  bool changes_alike(Reach reach, bool at_end, const Actual& actual, const Expected& expected) const {
    T* const origin = place(reach, at_end);
    const std::vector<T> before(origin + reach.first, origin + reach.end);
    std::vector<T> wanted = before;
    actual(origin);
    expected(wanted.data() - reach.first);
    const bool alike = std::memcmp(origin + reach.first, wanted.data(), wanted.size() * sizeof(T)) == 0;
    std::copy(before.begin(), before.end(), origin + reach.first);
    return alike;
  }

 private:
  static constexpr std::int64_t size = 1 << 18;
  static constexpr std::size_t bytes = size * sizeof(T);
  static constexpr std::size_t fence = 1 << 16;  ///< The largest page of AArch64.

  T* values() const { return reinterpret_cast<T*>(static_cast<char*>(mapping_) + fence); }

  void* mapping_ = mmap(nullptr, bytes + 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

/// The name of an implementation, then the fields of a task in order, with addresses among them.
template <class Task>
std::string describe_task(std::string text, const Task& task) {
  std::int64_t fields[sizeof task / sizeof(std::int64_t)];
  std::memcpy(fields, &task, sizeof task);
  for (const std::int64_t field : fields) text += " " + std::to_string(field);
  return text;
}

template <class T>
class TileCheck {
 public:
  explicit TileCheck(Implementation<T> implementation) : implementation_(std::move(implementation)) {}

  /// The first task that goes wrong, among all of up to two tiles and two more each way; empty if none does.
  std::string fault() const {
    for (std::int64_t rows = 1; rows <= 14; ++rows) {
      for (std::int64_t columns = 1; columns <= 2 * implementation_.tile_columns + 2; ++columns) {
        for (Tile<T> task : layouts(rows, columns)) {
          for (task.accumulate = 0; task.accumulate < 2; ++task.accumulate) {
            if (!agrees(task, false) || !agrees(task, true)) return describe_task(implementation_.name, task);
          }
        }
      }
    }
    return "";
  }

 private:
  static constexpr std::int64_t blocks[] = {2, 0, -3, 3, 1, -4, 1, -4};

  std::vector<Tile<T>> layouts(std::int64_t rows, std::int64_t columns) const {
    const auto layout = [&](std::int64_t c_row, std::int64_t a_row, std::int64_t a_depth, std::int64_t b_depth,
                            std::int64_t depth, const std::int64_t* table = nullptr, std::int64_t count = 0) {
      return Tile<T>{nullptr, c_row, nullptr, a_row, a_depth, nullptr, b_depth, rows, columns, depth, table, count, 0};
    };
    return {
        layout(columns, 5, 1, columns, 5),                              // Dense.
        layout(columns + 1, 1, rows, implementation_.tile_columns, 2),  // Packed, so that the tile looks ahead.
        layout(-columns - 3, -1, -rows, -columns, 2),                   // Backwards.
        layout(columns, 0, 0, 0, 1 + rows % 2),                         // Broadcast.
        layout(-columns, columns % 3 - 1, -7, (rows % 3 - 1) * 9, 1 + columns % 2, blocks, 4),
        layout(columns, 1, 1, 1, 1, blocks + 2, (rows + columns) % 2),  // One block, or none.
    };
  }

  static std::int64_t count_blocks(const Tile<T>& task) { return task.blocks ? task.block_count : 1; }
  static std::int64_t offset_of(const Tile<T>& task, std::int64_t block, int side) {
    return task.blocks ? task.blocks[2 * block + side] : 0;
  }

  static Reach reach_of_blocks(const Tile<T>& task, int side) {
    Reach reach{offset_of(task, 0, side), offset_of(task, 0, side) + 1};
    for (std::int64_t block = 1; block < count_blocks(task); ++block) {
      const std::int64_t offset = offset_of(task, block, side);
      reach = {std::min(reach.first, offset), std::max(reach.end, offset + 1)};
    }
    return reach;
  }

  static T add(T a, T b) {
    if constexpr (std::is_integral_v<T>)
      return static_cast<T>(std::int64_t{a} + b);
    else
      return a + b;
  }

  T add_product(T a, T b, T sum) const {
    if constexpr (std::is_integral_v<T>)
      return add(add(sum, static_cast<std::int16_t>(a) * static_cast<std::int16_t>(b)), (a >> 16) * (b >> 16));
    else
      return implementation_.has_fma ? std::fma(a, b, sum) : a * b + sum;
  }

  void plain(const Tile<T>& task, T* c) const {
    for (std::int64_t i = 0; i < task.rows; ++i) {
      for (std::int64_t j = 0; j < task.columns; ++j) {
        T sum = 0;
        for (std::int64_t block = 0; block < count_blocks(task); ++block) {
          const T* const a = task.a + offset_of(task, block, 0) + i * task.a_row_stride;
          const T* const b = task.b + offset_of(task, block, 1) + j;
          for (std::int64_t k = 0; k < task.depth; ++k)
            sum = add_product(a[k * task.a_depth_stride], b[k * task.b_depth_stride], sum);
        }
        T& element = c[i * task.c_row_stride + j];
        element = task.accumulate ? add(element, sum) : sum;
      }
    }
  }

  bool agrees(Tile<T> task, bool at_end) const {
    task.a = a_.place(
        reach_of_blocks(task, 0).along(task.rows, task.a_row_stride).along(task.depth, task.a_depth_stride), at_end);
    task.b = b_.place(reach_of_blocks(task, 1).along(task.depth, task.b_depth_stride).along(task.columns, 1), at_end);
    const auto actual = [&](T* c) {
      task.c = c;
      implementation_.tile(task);
    };
    return c_.changes_alike(Reach().along(task.rows, task.c_row_stride).along(task.columns, 1), at_end, actual,
                            [&](T* c) { plain(task, c); });
  }

  Implementation<T> implementation_;
  Fenced<T> a_{1, PROT_READ};
  Fenced<T> b_{2, PROT_READ};
  Fenced<T> c_{3, PROT_READ | PROT_WRITE};
};

template <class T>
class PackerCheck {
 public:
  explicit PackerCheck(Implementation<T> implementation) : implementation_(std::move(implementation)) {}

  /// The first task that goes wrong; empty if none does.
  std::string fault() {
    check_squares();
    check_rows();
    check_any_geometry();
    return fault_;
  }

 private:
  /// A square kernel over a dense image.
  Patches<T> dense(std::int64_t height, std::int64_t width, std::int64_t kernel, std::int64_t stride, std::int64_t pad,
                   std::int64_t dilation) const {
    const std::int64_t room = width + 2 * pad - (kernel - 1) * dilation;
    return {.out_stride = implementation_.tile_columns,
            .channel_stride = height * width,
            .row_stride = width,
            .column_stride = 1,
            .channels = 4,
            .height = height,
            .width = width,
            .kernel_rows = kernel,
            .kernel_columns = kernel,
            .stride_y = stride,
            .stride_x = stride,
            .dilation_y = dilation,
            .dilation_x = dilation,
            .pad_top = pad,
            .pad_left = pad,
            .output_width = room > 0 ? (room - 1) / stride + 1 : 0};
  }

  /// Each tile of each square image, as a convolution asks for them.
  void check_squares() {
    for (std::int64_t size = 1; size <= 20; ++size) {
      for (const auto [kernel, stride, pad] :
           {std::array{1, 1, 0}, {3, 1, 1}, {3, 1, 0}, {3, 2, 1}, {1, 2, 0}, {7, 2, 3}, {2, 3, 1}}) {
        Patches<T> task = dense(size, size, kernel, stride, pad, 1);
        const std::int64_t positions = task.output_width * task.output_width;
        for (; task.first < positions; task.first += task.out_stride) {
          task.count = std::min(task.out_stride, positions - task.first);
          check(task);
        }
      }
    }
  }

  /// For each width, a whole tile from each place in a row, and under three taps each part of a tile.
  void check_rows() {
    for (std::int64_t width = 1; width <= implementation_.tile_columns / 2 + 3; ++width) {
      for (int shape = 0; shape < 3 * 3 * 3 * 2; ++shape) {
        Patches<T> task = dense(3, width, 1 + shape % 3, 1 + shape / 3 % 3, shape / 9 % 3, 1 + shape / 27);
        if (task.output_width == 0) continue;
        task.kernel_rows = 1;
        for (task.count = 1; task.kernel_columns == 3 && task.dilation_x == 1 && task.count < task.out_stride;
             ++task.count)
          check(task);
        for (task.count = task.out_stride; task.first < task.output_width; ++task.first) check(task);
      }
    }
  }

  void check_any_geometry() {
    std::minstd_rand random;
    const auto between = [&](std::int64_t low, std::int64_t high) {
      return std::uniform_int_distribution(low, high)(random);
    };
    for (int trial = 0; trial < 1000; ++trial) {
      const std::int64_t largest_kernel = trial % 20 == 0 ? 14 : 3;  // Enough taps to overflow the list of loads.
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
      if (trial % 50 == 1) task.dilation_x = task.pad_left = std::int64_t{1} << 32;  // Too far for a lane to count.
      check(task);
    }
  }

  static void plain(const Patches<T>& task, T* out) {
    for (std::int64_t q = 0; q < task.count; ++q) {
      const std::int64_t top = (task.first + q) / task.output_width * task.stride_y - task.pad_top;
      const std::int64_t left = (task.first + q) % task.output_width * task.stride_x - task.pad_left;
      for (std::int64_t c = 0; c < task.channels; ++c) {
        for (std::int64_t r = 0; r < task.kernel_rows; ++r) {
          for (std::int64_t s = 0; s < task.kernel_columns; ++s) {
            const std::int64_t y = top + r * task.dilation_y;
            const std::int64_t x = left + s * task.dilation_x;
            const bool inside = y >= 0 && y < task.height && x >= 0 && x < task.width;
            out[((c * task.kernel_rows + r) * task.kernel_columns + s) * task.out_stride + q] =
                inside ? task.image[c * task.channel_stride + y * task.row_stride + x * task.column_stride] : 0;
          }
        }
      }
    }
  }

  void check(Patches<T> task) {
    const Reach image = Reach()
                            .along(task.channels, task.channel_stride)
                            .along(task.height, task.row_stride)
                            .along(task.width, task.column_stride);
    const Reach out =
        Reach().along(task.channels * task.kernel_rows * task.kernel_columns, task.out_stride).along(task.count, 1);
    const auto actual = [&](T* to) {
      task.out = to;
      implementation_.pack_patches(task);
    };
    for (const bool at_end : {false, true}) {
      task.image = image_.place(image, at_end);
      if (fault_.empty() && !out_.changes_alike(out, at_end, actual, [&](T* to) { plain(task, to); }))
        fault_ = describe_task(implementation_.name, task);
    }
  }

  Implementation<T> implementation_;
  Fenced<T> image_{1, PROT_READ};
  Fenced<T> out_{2, PROT_READ | PROT_WRITE};
  std::string fault_;
};

}  // namespace tenloom::testing
