#pragma once

// The convolution packer. It works out how each vector of output positions lies in the image, turns that into a list of
// masked loads for each tap of the kernel, and replays the list for every channel.

#include <cstdint>
#include <utility>

#include <tenloom/runtime/tile_arguments.hpp>

#include "runtime/embedded/simd.hpp"

namespace tenloom::embedded {
namespace {

/// `PatchCursor` steps through the output positions, and knows where the first tap of each lies in the image.
template <class T>
struct PatchCursor {
  explicit PatchCursor(const Patches<T>& task)
      : column(task.first % task.output_width),
        y(task.first / task.output_width * task.stride_y - task.pad_top),
        x(column * task.stride_x - task.pad_left) {}

  /// Moves on by `count` positions, which reach no further than the end of the row.
  void advance(const Patches<T>& task, std::int64_t count) {
    x += count * task.stride_x;
    column += count;
    if (column < task.output_width) return;
    column = 0;
    y += task.stride_y;
    x = -task.pad_left;
  }

  std::int64_t column;
  std::int64_t y;
  std::int64_t x;
};

/// `PatchVector` says where a vector of positions that are mostly `Step` elements apart lies in the image.
///
/// A window is a vector's worth of memory. Each position takes its own slot of one window, so masked loads of the
/// windows combine by `or`. With a step of 1, slots are lanes, and one window serves as long as positions are
/// consecutive in memory. With a step of 2, the first half of the positions take the even slots and the second half the
/// odd ones, so two windows and a shuffle serve. Any other layout only takes more windows.
template <class V, int Step>
struct PatchVector {
  using M = Mask<V>;
  static constexpr int lanes = lanes_of<V>;

  static constexpr int slot_of(int lane) { return lane * Step % lanes + lane * Step / lanes; }

  template <int... Slot>
  static M lanes_by_slot(std::integer_sequence<int, Slot...> /*slots*/) {
    return M{Slot % Step * (lanes / Step) + Slot / Step...};
  }

  template <int... Lane>
  static V in_lane_order(M by_slot, std::integer_sequence<int, Lane...> /*lanes*/) {
    return bitcast<V>(__builtin_shufflevector(by_slot, by_slot, slot_of(Lane)...));
  }

  static M everywhere(std::int64_t coordinate) { return splat<M>(static_cast<Element<M>>(coordinate)); }

  static M within(M coordinates, std::int64_t extent) {
    return (coordinates < everywhere(extent)) & ~(coordinates < M{});
  }

  /// Takes the next `positions` from `cursor`, a run that shares a window at a time.
  void locate(const Patches<Element<V>>& task, PatchCursor<Element<V>>& cursor, int positions) {
    const M lane_of_slot = lanes_by_slot(std::make_integer_sequence<int, lanes>{});
    const bool regular = task.stride_x * task.column_stride == Step;
    count = positions;
    windows = 0;
    ys = xs = M{};
    for (int lane = 0; lane < count;) {
      std::int64_t run = regular ? lanes / Step - lane % (lanes / Step) : 1;
      if (run > count - lane) run = count - lane;
      if (run > task.output_width - cursor.column) run = task.output_width - cursor.column;

      const M place = lane_of_slot - everywhere(lane);
      const M taken = within(place, run);
      ys |= taken & everywhere(cursor.y);
      xs |= taken & (everywhere(cursor.x) + (taken & place) * everywhere(task.stride_x));
      const std::int64_t start = cursor.y * task.row_stride + cursor.x * task.column_stride - slot_of(lane);
      if (windows > 0 && start == starts[windows - 1]) {
        slots[windows - 1] |= taken;
      } else {
        starts[windows] = start;
        slots[windows++] = taken;
      }
      cursor.advance(task, run);
      lane += static_cast<int>(run);
    }
  }

  /// Adds windows that fill no slot, until there are `total`.
  void pad_windows(int total) {
    for (; windows < total; ++windows) {
      starts[windows] = starts[0];
      slots[windows] = M{};
    }
  }

  M ys;  ///< Of the first tap, by slot.
  M xs;
  M slots[lanes];  ///< Which slots each window fills.
  std::int64_t starts[lanes];
  int windows;
  int count;  ///< Of the lanes in use.
};

/// `PatchLoads` lists the masked loads that make `Vectors` vectors of `Windows` windows each, for some taps in a row.
template <class Isa, class V, int Step, int Vectors, int Windows>
class PatchLoads {
 public:
  using T = Element<V>;
  using Positions = PatchVector<V, Step>;

  /// Packs `vectors` side by side at `out`. Only a vector that is alone can leave lanes unused.
  [[gnu::noinline]] static void pack(const Patches<T>& task, Positions* __restrict vectors, T* out) {
    for (int vector = 0; vector < Vectors; ++vector) vectors[vector].pad_windows(Windows);
    Tap taps[capacity];
    Tap* end = taps;
    for (std::int64_t r = 0; r < task.kernel_rows; ++r) {
      M in_rows[Vectors];
#pragma GCC unroll 4
      for (int vector = 0; vector < Vectors; ++vector) {
        in_rows[vector] =
            Positions::within(vectors[vector].ys + Positions::everywhere(r * task.dilation_y), task.height);
      }
      for (std::int64_t s = 0; s < task.kernel_columns; ++s) {
        const std::int64_t offset = r * task.dilation_y * task.row_stride + s * task.dilation_x * task.column_stride;
#pragma GCC unroll 4
        for (int vector = 0; vector < Vectors; ++vector) {
          const M xs = vectors[vector].xs + Positions::everywhere(s * task.dilation_x);
          const M inside = in_rows[vector] & Positions::within(xs, task.width);
#pragma GCC unroll 4
          for (int window = 0; window < Windows; ++window) {
            end->masks[vector][window] = inside & vectors[vector].slots[window];
            end->starts[vector][window] = offset + vectors[vector].starts[window];
          }
        }
        if (++end == taps + capacity) {
          replay(task, vectors, taps, end, out);
          out += capacity * task.out_stride;
          end = taps;
        }
      }
    }
    replay(task, vectors, taps, end, out);
  }

 private:
  using M = Mask<V>;
  static constexpr int lanes = lanes_of<V>;

  struct Tap {
    M masks[Vectors][Windows];
    std::int64_t starts[Vectors][Windows];
  };
  static constexpr int capacity = 8192 / sizeof(Tap);

  /// Three channels at a time share the reading of the masks, and a colour image needs no more.
  static void replay(const Patches<T>& task, const Positions* vectors, const Tap* begin, const Tap* end, T* out) {
    const std::int64_t grouped = Vectors == 1 ? 0 : task.channels / 3 * 3;
    if constexpr (Vectors > 1) replay_channels<3>(task, vectors, begin, end, out, 0, grouped);
    if (grouped < task.channels) replay_channels<1>(task, vectors, begin, end, out, grouped, task.channels);
  }

  template <int Channels>
  [[gnu::noinline]] static void replay_channels(const Patches<T>& task, const Positions* vectors, const Tap* begin,
                                                const Tap* end, T* out, std::int64_t first, std::int64_t last) {
    const int count = Vectors == 1 ? vectors->count : lanes;
    const std::int64_t tap_stride = task.out_stride;
    const std::int64_t to_stride = task.kernel_rows * task.kernel_columns * tap_stride;
    const std::int64_t from_stride = task.channel_stride;
    // Where masked loads go lane by lane, a window that lies inside a dense image is loaded whole instead.
    const std::int64_t dense = task.column_stride == 1 && task.row_stride == task.width ? task.height * task.width : 0;
    for (std::int64_t channel = first; channel < last; channel += Channels) {
      const T* const image = task.image + channel * from_stride;
      T* to = out + channel * to_stride;
      for (const Tap* tap = begin; tap != end; ++tap, to += tap_stride) {
#pragma GCC unroll 4
        for (int vector = 0; vector < Vectors; ++vector) {
          M values[Channels] = {};
#pragma GCC unroll 4
          for (int window = 0; window < Windows; ++window) {
            const std::int64_t start = tap->starts[vector][window];
            const M mask = tap->masks[vector][window];
            const bool whole = !Isa::has_masked_loads && start >= 0 && start + lanes <= dense;
#pragma GCC unroll 4
            for (int c = 0; c < Channels; ++c) {
              const T* const from = image + start + c * from_stride;
              values[c] |= whole ? bitcast<M>(load<V>(from)) & mask : bitcast<M>(load_masked<V>(Isa{}, from, mask));
            }
          }
#pragma GCC unroll 4
          for (int c = 0; c < Channels; ++c) {
            const V value = Positions::in_lane_order(values[c], std::make_integer_sequence<int, lanes>{});
            store_first(to + c * to_stride + vector * lanes, value, count);
          }
        }
      }
    }
  }
};

/// `pack_vectors` packs a tile's width of positions at a time if it can, and else a vector at a time.
template <class Isa, int Step, class T>
void pack_vectors(const Patches<T>& task, PatchCursor<T> cursor) {
  constexpr int lanes = Isa::vector_bytes / sizeof(T);
  constexpr int full = Isa::tile_vectors;
  using V = Vector<T, lanes>;
  for (std::int64_t position = 0; position < task.count; position += full * lanes) {
    PatchVector<V, Step> vectors[full];
    int used = 0;
    int windows = 0;
    for (std::int64_t left = task.count - position; left > 0 && used < full; left -= lanes, ++used) {
      vectors[used].locate(task, cursor, left < lanes ? static_cast<int>(left) : lanes);
      if (windows < vectors[used].windows) windows = vectors[used].windows;
    }

    T* const out = task.out + position;
    constexpr int across = Step < lanes ? Step + 1 : lanes;  // The windows of a vector that lies across two rows.
    if (position + full * lanes <= task.count && windows <= across) {
      if (windows <= Step)
        PatchLoads<Isa, V, Step, full, Step>::pack(task, vectors, out);
      else
        PatchLoads<Isa, V, Step, full, across>::pack(task, vectors, out);
      continue;
    }
    for (int index = 0; index < used; ++index) {
      auto* const vector = vectors + index;
      T* const to = out + index * lanes;
      constexpr int several = lanes < 4 ? lanes : 4;
      if (vector->windows <= Step)
        PatchLoads<Isa, V, Step, 1, Step>::pack(task, vector, to);
      else if (vector->windows <= several)
        PatchLoads<Isa, V, Step, 1, several>::pack(task, vector, to);
      else
        PatchLoads<Isa, V, Step, 1, lanes>::pack(task, vector, to);
    }
  }
}

/// `pack_elements` packs one element at a time.
template <class T>
void pack_elements(const Patches<T>& task, PatchCursor<T> cursor) {
  for (std::int64_t q = 0; q < task.count; ++q, cursor.advance(task, 1)) {
    std::int64_t next = q;
    for (std::int64_t c = 0; c < task.channels; ++c) {
      for (std::int64_t r = 0; r < task.kernel_rows; ++r) {
        for (std::int64_t s = 0; s < task.kernel_columns; ++s, next += task.out_stride) {
          const std::int64_t y = cursor.y + r * task.dilation_y;
          const std::int64_t x = cursor.x + s * task.dilation_x;
          const bool inside = y >= 0 && y < task.height && x >= 0 && x < task.width;
          task.out[next] =
              inside ? task.image[c * task.channel_stride + y * task.row_stride + x * task.column_stride] : 0;
        }
      }
    }
  }
}

/// `has_small_coordinates` says whether every coordinate that `task` meets surely fits 32 bits.
template <class T>
bool has_small_coordinates(const Patches<T>& task, const PatchCursor<T>& cursor) {
  constexpr std::int64_t limit = std::int64_t{1} << 29;
  const std::int64_t terms = task.height | task.width | (task.pad_top + limit / 2) | (task.pad_left + limit / 2) |
                             (cursor.y + limit / 2) | task.count * task.stride_y | task.output_width * task.stride_x |
                             task.kernel_rows * task.dilation_y | task.kernel_columns * task.dilation_x;
  return terms >= 0 && terms < limit;
}

/// `pack_patches` packs the patches that `task` describes.
template <class Isa, class T>
void pack_patches(const Patches<T>& task) {
  if (task.count <= 0 || task.channels <= 0) return;
  const PatchCursor<T> cursor(task);
  if (!has_small_coordinates(task, cursor))
    pack_elements(task, cursor);
  else if (task.stride_x * task.column_stride == 1)
    pack_vectors<Isa, 1>(task, cursor);
  else
    pack_vectors<Isa, 2>(task, cursor);
}

}  // namespace
}  // namespace tenloom::embedded
