#pragma once

// The register tile: a matrix product whose sums stay in registers for the whole of the reduction.

#include <cstdint>
#include <type_traits>

#include <tenloom/runtime/tile_arguments.hpp>

#include "runtime/embedded/simd.hpp"

namespace tenloom::embedded {
namespace {

/// `Ahead` is memory to ask for while a tile runs: a line at each step of its depth, `step` bytes after the last.
struct Ahead {
  std::uintptr_t address = 0;
  std::uintptr_t step = 0;
};

/// `RegisterTile` holds the sums of `Rows` rows of `Vectors` vectors.
///
/// The last vector ends at the last column, so it may overlap the one before. Shared lanes get the same sums twice, and
/// no mask is needed unless the tile is `Narrow`: less than one vector wide. Without the pragmas, g++ -O2 would keep
/// the sums in memory.
template <class Isa, class T, int Rows, int Vectors, bool Narrow>
class RegisterTile {
 public:
  /// Computes the part of `task` that starts at `row` and `column`.
  [[gnu::noinline]] static void run(const Tile<T>& task, std::int64_t row, std::int64_t column, int columns,
                                    Ahead ahead) {
    RegisterTile sums(columns);
    T* const c = task.c + row * task.c_row_stride + column;
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) sums.prefetch_row(c + i * task.c_row_stride);

    const std::int64_t blocks = task.depth <= 0 ? 0 : task.blocks == nullptr ? 1 : task.block_count;
    for (std::int64_t block = 0; block < blocks; ++block) {
      const T* a = task.a + row * task.a_row_stride;
      const T* b = task.b + column;
      if (task.blocks != nullptr) {
        a += task.blocks[2 * block];
        b += task.blocks[2 * block + 1];
      }
      if (Vectors == Isa::tile_vectors && ahead.step != 0)
        sums.add_block<true>(task, a, b, ahead);
      else
        sums.add_block<false>(task, a, b, ahead);
    }
    sums.write(c, task.c_row_stride, task.accumulate != 0);
  }

 private:
  static constexpr int lanes = Isa::vector_bytes / sizeof(T);
  using V = Vector<T, lanes>;

  [[gnu::always_inline]] explicit RegisterTile(int columns) : columns_(columns) {
#pragma GCC unroll 32
    for (V& sum : sums_) sum = V{};
  }

  [[gnu::always_inline]] std::int64_t offset(int vector) const {
    return Vectors > 1 && vector == Vectors - 1 ? columns_ - lanes : vector * lanes;
  }

  [[gnu::always_inline]] V read(const T* row, int vector) const {
    if constexpr (Narrow)
      return load_masked<V>(Isa{}, row, first_lanes<V>(static_cast<int>(columns_)));
    else
      return load<V>(row + offset(vector));
  }

  [[gnu::always_inline]] void prefetch_row(const T* row) const {
#pragma GCC unroll 4
    for (int line = 0; line < Vectors * Isa::vector_bytes; line += 64) __builtin_prefetch(row + line / sizeof(T));
    __builtin_prefetch(row + columns_ - 1);
  }

  template <bool LooksAhead>
  [[gnu::always_inline]] void add_block(const Tile<T>& task, const T* a, const T* b, Ahead& ahead) {
    const std::int64_t a_row_stride = task.a_row_stride;
    const std::int64_t a_depth_stride = task.a_depth_stride;
    const std::int64_t b_depth_stride = task.b_depth_stride;
#pragma GCC unroll 1  // Unrolling measured slower.
    for (std::int64_t left = task.depth; left > 0; --left, a += a_depth_stride, b += b_depth_stride) {
      if constexpr (LooksAhead) {
#pragma GCC unroll 4
        for (int line = 0; line < Vectors * Isa::vector_bytes; line += 64)
          __builtin_prefetch(reinterpret_cast<const void*>(ahead.address + line), 0, 2);  // NOLINT(*-int-to-ptr)
        ahead.address += ahead.step;
      }
      V right[Vectors];
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) right[j] = read(b, j);
#pragma GCC unroll 8
      for (int i = 0; i < Rows; ++i) {
        const V factor = splat<V>(a[i * a_row_stride]);
#pragma GCC unroll 4
        for (int j = 0; j < Vectors; ++j) {
          V& sum = sums_[i * Vectors + j];
          if constexpr (std::is_integral_v<T>)
            sum = add_pairs(Isa{}, factor, right[j], sum);
          else if constexpr (Isa::has_fma)
            sum = fma(Isa{}, factor, right[j], sum);
          else
            sum += factor * right[j];
        }
      }
    }
  }

  [[gnu::always_inline]] static V add(V a, V b) {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, Vector<std::uint32_t, lanes>, V>;
    return bitcast<V>(bitcast<Wrapping>(a) + bitcast<Wrapping>(b));
  }

  [[gnu::always_inline]] void write(T* c, std::int64_t row_stride, bool accumulate) {
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i, c += row_stride) {
      // Vectors may overlap, so all of a row is read before any of it is written.
      if (accumulate) {
#pragma GCC unroll 4
        for (int j = 0; j < Vectors; ++j) sums_[i * Vectors + j] = add(sums_[i * Vectors + j], read(c, j));
      }
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) {
        if constexpr (Narrow)
          store_first(c, sums_[i], static_cast<int>(columns_));
        else
          store(c + offset(j), sums_[i * Vectors + j]);
      }
    }
  }

  V sums_[Rows * Vectors];
  std::int64_t columns_;
};

/// `fit_columns` runs the narrowest register tile of `Rows` rows that holds `columns`.
template <class Isa, class T, int Rows, int Vectors = Isa::tile_vectors>
inline void fit_columns(const Tile<T>& task, std::int64_t row, std::int64_t column, int columns, Ahead ahead) {
  constexpr int lanes = Isa::vector_bytes / sizeof(T);
  if constexpr (Vectors == 1) {
    if (columns == lanes)
      RegisterTile<Isa, T, Rows, 1, false>::run(task, row, column, columns, ahead);
    else
      RegisterTile<Isa, T, Rows, 1, true>::run(task, row, column, columns, ahead);
  } else if (columns > (Vectors - 1) * lanes) {
    RegisterTile<Isa, T, Rows, Vectors, false>::run(task, row, column, columns, ahead);
  } else {
    fit_columns<Isa, T, Rows, Vectors - 1>(task, row, column, columns, ahead);
  }
}

/// `fit_rows` runs the smallest register tile that holds `rows` by `columns`.
template <class Isa, class T, int Rows = Isa::tile_rows>
inline void fit_rows(const Tile<T>& task, std::int64_t row, std::int64_t column, int rows, int columns, Ahead ahead) {
  if (rows == Rows)
    fit_columns<Isa, T, Rows>(task, row, column, columns, ahead);
  else if constexpr (Rows > 1)
    fit_rows<Isa, T, Rows - 1>(task, row, column, rows, columns, ahead);
}

/// `next_panel` gives what follows a packed panel of B, which is likely to be the next call's, in a share for each tile
/// of rows. Left to itself, the first tile would wait for all of a panel, and memory would idle during the others.
template <class Isa, class T>
Ahead next_panel(const Tile<T>& task) {
  constexpr std::int64_t row_bytes = Isa::tile_vectors * Isa::vector_bytes;
  if (task.b_depth_stride != row_bytes / std::int64_t{sizeof(T)} || task.blocks != nullptr || task.rows <= 0) return {};
  const std::int64_t tiles = (task.rows + Isa::tile_rows - 1) / Isa::tile_rows;
  return {reinterpret_cast<std::uintptr_t>(task.b) + task.depth * row_bytes,
          static_cast<std::uintptr_t>((row_bytes + tiles - 1) / tiles)};
}

/// `walk_tiles` covers a product of any size with register tiles.
template <class Isa, class T>
[[gnu::noinline]] void walk_tiles(const Tile<T>& task) {
  constexpr int lanes = Isa::vector_bytes / sizeof(T);
  constexpr int full_rows = Isa::tile_rows;
  constexpr int full_columns = Isa::tile_vectors * lanes;
  Ahead ahead = next_panel<Isa>(task);
  for (std::int64_t column = 0; column < task.columns;) {
    // The last tile but one gives up a vector rather than leave the last with less than one.
    std::int64_t columns = task.columns - column;
    if (columns > full_columns) columns = columns < full_columns + lanes ? full_columns - lanes : full_columns;
    for (std::int64_t row = 0; row < task.rows;) {
      // The last two tiles share their rows evenly: one or two rows are too few to hide the latency of a sum.
      std::int64_t rows = task.rows - row;
      if (rows > full_rows) rows = rows < 2 * full_rows ? (rows + 1) / 2 : full_rows;
      fit_rows<Isa>(task, row, column, static_cast<int>(rows), static_cast<int>(columns), ahead);
      ahead.address += ahead.step * task.depth;
      row += rows;
    }
    column += columns;
  }
}

/// `tile` computes the product that `task` describes.
template <class Isa, class T>
void tile(const Tile<T>& task) {
  constexpr int full_columns = Isa::tile_vectors * Isa::vector_bytes / sizeof(T);
  if (task.rows == Isa::tile_rows && task.columns == full_columns) {
    RegisterTile<Isa, T, Isa::tile_rows, Isa::tile_vectors, false>::run(task, 0, 0, full_columns, {});
  } else {
    walk_tiles<Isa>(task);
  }
}

}  // namespace
}  // namespace tenloom::embedded
