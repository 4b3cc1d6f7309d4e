#pragma once

// The operations of simd.hpp with NEON, which has no masked loads or stores.

#if defined(__aarch64__)

#include <arm_neon.h>

#include <cstdint>
#include <type_traits>

#include "runtime/embedded/simd.hpp"

namespace tenloom::embedded {
namespace {

/// `Neon` has 32 registers of 16 bytes.
struct Neon : Generic {
  static constexpr int tile_rows = 6;
  static constexpr int tile_vectors = 4;
  static constexpr bool has_fma = true;
};

/// `fma` with NEON.
template <class V>
inline V fma(Neon /*isa*/, V a, V b, V c) {
  if constexpr (is_vector<V, float, 4>)
    return vfmaq_f32(c, a, b);
  else if constexpr (is_vector<V, float, 2>)
    return vfma_f32(c, a, b);
  else
    return vfmaq_f64(c, a, b);
}

/// `square_root` with NEON.
template <class V>
inline V square_root(Neon /*isa*/, V value) {
  if constexpr (is_vector<V, float, 4>)
    return vsqrtq_f32(value);
  else if constexpr (is_vector<V, float, 2>)
    return vsqrt_f32(value);
  else
    return vsqrtq_f64(value);
}

/// `round_to` with NEON.
template <Rounding Direction, class V>
inline V round_to(Neon isa, V value) {
  if constexpr (is_vector<V, float, 4>) {
    if constexpr (Direction == Rounding::nearest)
      return vrndnq_f32(value);
    else if constexpr (Direction == Rounding::down)
      return vrndmq_f32(value);
    else if constexpr (Direction == Rounding::up)
      return vrndpq_f32(value);
    else
      return vrndq_f32(value);
  } else if constexpr (is_vector<V, double, 2>) {
    if constexpr (Direction == Rounding::nearest)
      return vrndnq_f64(value);
    else if constexpr (Direction == Rounding::down)
      return vrndmq_f64(value);
    else if constexpr (Direction == Rounding::up)
      return vrndpq_f64(value);
    else
      return vrndq_f64(value);
  } else {
    return slice<2>(round_to<Direction>(isa, slice<4>(value)));
  }
}

/// `widen` with NEON, a doubling at a time. g++ would go lane by lane.
template <class To, class From>
inline To widen(Neon isa, From value) {
  using T = Element<From>;
  if constexpr (sizeof(T) == sizeof(Element<To>)) {
    return bitcast<To>(value);
  } else {
    const auto half = slice<8 / sizeof(T)>(value);
    if constexpr (std::is_same_v<T, std::uint8_t>)
      return widen<To>(isa, slice<lanes_of<To>>(vmovl_u8(half)));
    else if constexpr (std::is_same_v<T, std::uint16_t>)
      return widen<To>(isa, slice<lanes_of<To>>(vmovl_u16(half)));
    else if constexpr (std::is_same_v<T, std::uint32_t>)
      return bitcast<To>(vmovl_u32(half));
    else if constexpr (sizeof(T) == 1)
      return widen<To>(isa, slice<lanes_of<To>>(vmovl_s8(bitcast<int8x8_t>(half))));
    else if constexpr (sizeof(T) == 2)
      return widen<To>(isa, slice<lanes_of<To>>(vmovl_s16(half)));
    else
      return bitcast<To>(vmovl_s32(half));
  }
}

/// `to_doubles` with NEON.
template <class V>
inline Vector<double, lanes_of<V>> to_doubles(Neon /*isa*/, V value) {
  if constexpr (is_vector<V, float, 2>)
    return vcvt_f64_f32(value);
  else
    return to_doubles(Generic{}, value);
}

}  // namespace
}  // namespace tenloom::embedded

#endif
