#pragma once

// The vector operations that gain from intrinsics. Each takes the instruction set as its first argument. These are the
// portable versions; simd_avx2.hpp and its siblings overload them, and fall back on them for what they do not cover.

#include <cstdint>

#include "runtime/embedded/vector.hpp"

namespace tenloom::embedded {
namespace {

/// `Generic` is the instruction set that every CPU has.
struct Generic {
  static constexpr int vector_bytes = 16;
  static constexpr int tile_rows = 4;
  static constexpr int tile_vectors = 2;
  static constexpr bool has_fma = false;
  static constexpr bool has_masked_loads = false;
};

/// `fma` is a * b + c, rounded once.
template <class V>
inline V fma(Generic /*isa*/, V a, V b, V c) {
  for (int lane = 0; lane < lanes_of<V>; ++lane) {
    if constexpr (sizeof(Element<V>) == 4) {
      c[lane] = __builtin_fmaf(a[lane], b[lane], c[lane]);
    } else {
      c[lane] = __builtin_fma(a[lane], b[lane], c[lane]);
    }
  }
  return c;
}

/// `add_pairs` takes each 32-bit lane of `a` and `b` as two of 16 bits, and adds their two products to `c`. It wraps.
template <class V>
inline V add_pairs(Generic /*isa*/, V a, V b, V c) {
  using U = Vector<std::uint32_t, lanes_of<V>>;
  const V low_a = bitcast<V>(bitcast<U>(a) << 16);
  const V low_b = bitcast<V>(bitcast<U>(b) << 16);
  return bitcast<V>(bitcast<U>(c) + bitcast<U>((low_a >> 16) * (low_b >> 16)) + bitcast<U>((a >> 16) * (b >> 16)));
}

/// `square_root` is correctly rounded.
template <class V>
inline V square_root(Generic /*isa*/, V value) {
  for (int lane = 0; lane < lanes_of<V>; ++lane) {
    if constexpr (sizeof(Element<V>) == 4) {
      value[lane] = __builtin_sqrtf(value[lane]);
    } else {
      value[lane] = __builtin_sqrt(value[lane]);
    }
  }
  return value;
}

/// `greater_or_else` is a > b ? a : b on floats, so it is `b` if either is NaN.
template <class V>
inline V greater_or_else(Generic /*isa*/, V a, V b) {
  return a > b ? a : b;
}

/// `less_or_else` is a < b ? a : b on floats, so it is `b` if either is NaN.
template <class V>
inline V less_or_else(Generic /*isa*/, V a, V b) {
  return a < b ? a : b;
}

/// `Rounding` is a direction, numbered as x86 does. Ties go to even.
enum class Rounding : std::uint8_t { nearest, down, up, toward_zero };

/// `round_to` rounds floats to whole numbers.
template <Rounding Direction, class V>
inline V round_to(Generic /*isa*/, V value) {
  // From `whole` up every float is whole, so adding it drops the fraction.
  const V whole = splat<V>(sizeof(Element<V>) == 4 ? 0x1p23F : 0x1p52F);
  const V size = magnitude(value);
  const Mask<V> sign = bitcast<Mask<V>>(value) ^ bitcast<Mask<V>>(size);
  V rounded = size < whole ? (size + whole) - whole : size;
  if constexpr (Direction == Rounding::toward_zero) rounded = rounded > size ? rounded - 1 : rounded;
  rounded = bitcast<V>(bitcast<Mask<V>>(rounded) | sign);
  if constexpr (Direction == Rounding::down) rounded = rounded > value ? rounded - 1 : rounded;
  if constexpr (Direction == Rounding::up) rounded = rounded < value ? -(-rounded - 1) : rounded;
  return rounded;
}

/// `any_lane` says whether a mask has a lane that is on.
template <class M>
inline bool any_lane(Generic /*isa*/, M mask) {
  if constexpr (sizeof(M) <= 8) {
    return bitcast<Integer<sizeof(M)>>(mask) != 0;
  } else {
    const auto words = bitcast<Vector<std::int64_t, sizeof(M) / 8>>(mask);
    std::int64_t any = 0;
    for (int word = 0; word < lanes_of<decltype(words)>; ++word) any |= words[word];
    return any != 0;
  }
}

/// `load_masked` reads the lanes that are on. The rest are 0, and their memory is not touched.
template <class V>
inline V load_masked(Generic /*isa*/, const Element<V>* address, Mask<V> mask) {
  V value{};
#pragma GCC unroll 4
  for (int lane = 0; lane < lanes_of<V>; ++lane) {
    if (mask[lane] != 0) value[lane] = address[lane];
  }
  return value;
}

/// `store_masked` writes the lanes that are on, and does not touch the memory of the rest.
template <class V>
inline void store_masked(Generic /*isa*/, Element<V>* address, V value, Mask<V> mask) {
#pragma GCC unroll 4
  for (int lane = 0; lane < lanes_of<V>; ++lane) {
    if (mask[lane] != 0) address[lane] = value[lane];
  }
}

/// `widen` converts integers to wider ones.
template <class To, class From>
inline To widen(Generic /*isa*/, From value) {
  return __builtin_convertvector(value, To);
}

/// `to_doubles` converts lanes of any type to doubles.
template <class V>
inline Vector<double, lanes_of<V>> to_doubles(Generic /*isa*/, V value) {
  return __builtin_convertvector(value, Vector<double, lanes_of<V>>);
}

}  // namespace
}  // namespace tenloom::embedded
