#pragma once

// The operations of simd.hpp with AVX-512 F, BW, DQ and VL. Narrower vectors mostly use those of AVX2.
//
// Intrinsics are used in their zero-masking form even with every lane on, because g++ 12 warns of uninitialised values
// inside the plain ones.

#if defined(__x86_64__)

#include <immintrin.h>

#include <cstdint>
#include <type_traits>

#include "runtime/embedded/simd_avx2.hpp"

namespace tenloom::embedded {
namespace {

/// `Avx512` has 32 registers of 64 bytes.
struct Avx512 : Avx2 {
  static constexpr int vector_bytes = 64;
  static constexpr int tile_rows = 6;
  static constexpr int tile_vectors = 4;
};

/// `fma` with AVX-512.
template <class V>
inline V fma(Avx512 /*isa*/, V a, V b, V c) {
  if constexpr (is_vector<V, float, 16>)
    return _mm512_fmadd_ps(a, b, c);
  else if constexpr (is_vector<V, double, 8>)
    return _mm512_fmadd_pd(a, b, c);
  else
    return fma(Avx2{}, a, b, c);
}

/// `add_pairs` with AVX-512.
template <class V>
inline V add_pairs(Avx512 /*isa*/, V a, V b, V c) {
  return bitcast<V>(_mm512_add_epi32(bitcast<__m512i>(c), _mm512_madd_epi16(bitcast<__m512i>(a), bitcast<__m512i>(b))));
}

/// `square_root` with AVX-512.
template <class V>
inline V square_root(Avx512 /*isa*/, V value) {
  if constexpr (is_vector<V, float, 16>)
    return _mm512_maskz_sqrt_ps(0xffff, value);
  else if constexpr (is_vector<V, double, 8>)
    return _mm512_maskz_sqrt_pd(0xff, value);
  else
    return square_root(Avx2{}, value);
}

/// `greater_or_else` with AVX-512.
template <class V>
inline V greater_or_else(Avx512 /*isa*/, V a, V b) {
  if constexpr (is_vector<V, float, 16>)
    return _mm512_maskz_max_ps(0xffff, a, b);
  else if constexpr (is_vector<V, double, 8>)
    return _mm512_maskz_max_pd(0xff, a, b);
  else
    return greater_or_else(Avx2{}, a, b);
}

/// `less_or_else` with AVX-512.
template <class V>
inline V less_or_else(Avx512 /*isa*/, V a, V b) {
  if constexpr (is_vector<V, float, 16>)
    return _mm512_maskz_min_ps(0xffff, a, b);
  else if constexpr (is_vector<V, double, 8>)
    return _mm512_maskz_min_pd(0xff, a, b);
  else
    return less_or_else(Avx2{}, a, b);
}

/// `round_to` with AVX-512.
template <Rounding Direction, class V>
inline V round_to(Avx512 /*isa*/, V value) {
  constexpr int mode = static_cast<int>(Direction) | _MM_FROUND_NO_EXC;
  if constexpr (is_vector<V, float, 16>)
    return _mm512_maskz_roundscale_ps(0xffff, value, mode);
  else if constexpr (is_vector<V, double, 8>)
    return _mm512_maskz_roundscale_pd(0xff, value, mode);
  else
    return round_to<Direction>(Avx2{}, value);
}

/// `whole_register` puts a vector in a register of 64 bytes, with zeros after it.
template <class V>
inline __m512i whole_register(V value) {
  if constexpr (sizeof(V) == 64)
    return bitcast<__m512i>(value);
  else if constexpr (sizeof(V) == 32)
    return _mm512_maskz_inserti64x4(0xff, __m512i{}, bitcast<__m256i>(value), 0);
  else
    return _mm512_zextsi128_si512(low_register(value));
}

/// `lane_bits` turns a mask into a bit for each lane.
template <class M>
inline auto lane_bits(M mask) {
  if constexpr (sizeof(Element<M>) == 1)
    return _mm512_movepi8_mask(whole_register(mask));
  else if constexpr (sizeof(Element<M>) == 2)
    return _mm512_movepi16_mask(whole_register(mask));
  else if constexpr (sizeof(Element<M>) == 4)
    return _mm512_movepi32_mask(whole_register(mask));
  else
    return _mm512_movepi64_mask(whole_register(mask));
}

/// `any_lane` with AVX-512.
template <class M>
inline bool any_lane(Avx512 /*isa*/, M mask) {
  if constexpr (sizeof(M) == 64)
    return lane_bits(mask) != 0;
  else
    return any_lane(Avx2{}, mask);
}

/// `load_masked` with AVX-512.
template <class V>
inline V load_masked(Avx512 /*isa*/, const Element<V>* address, Mask<V> mask) {
  constexpr int bytes = sizeof(Element<V>);
  __m512i whole;
  if constexpr (bytes == 1)
    whole = _mm512_maskz_loadu_epi8(lane_bits(mask), address);
  else if constexpr (bytes == 2)
    whole = _mm512_maskz_loadu_epi16(lane_bits(mask), address);
  else if constexpr (bytes == 4)
    whole = _mm512_maskz_loadu_epi32(lane_bits(mask), address);
  else
    whole = _mm512_maskz_loadu_epi64(lane_bits(mask), address);
  return slice<lanes_of<V>>(bitcast<Vector<Element<V>, 64 / bytes>>(whole));
}

/// `store_masked` with AVX-512.
template <class V>
inline void store_masked(Avx512 /*isa*/, Element<V>* address, V value, Mask<V> mask) {
  constexpr int bytes = sizeof(Element<V>);
  if constexpr (bytes == 1)
    _mm512_mask_storeu_epi8(address, lane_bits(mask), whole_register(value));
  else if constexpr (bytes == 2)
    _mm512_mask_storeu_epi16(address, lane_bits(mask), whole_register(value));
  else if constexpr (bytes == 4)
    _mm512_mask_storeu_epi32(address, lane_bits(mask), whole_register(value));
  else
    _mm512_mask_storeu_epi64(address, lane_bits(mask), whole_register(value));
}

/// `widen` with AVX-512. Only a doubling fills a register, so a longer way starts with AVX2.
template <class To, class From>
inline To widen(Avx512 isa, From value) {
  constexpr int to = sizeof(Element<To>);
  constexpr bool sign = std::is_signed_v<Element<From>>;
  if constexpr (sizeof(To) < 64) {
    return widen<To>(Avx2{}, value);
  } else if constexpr (sizeof(From) < 32) {
    using Half = std::conditional_t<sign, Integer<to / 2>, std::make_unsigned_t<Integer<to / 2>>>;
    return widen<To>(isa, widen<Vector<Half, lanes_of<To>>>(Avx2{}, value));
  } else {
    const auto half = bitcast<__m256i>(value);
    __m512i wide;
    if constexpr (to == 2)
      wide = sign ? _mm512_maskz_cvtepi8_epi16(~0U, half) : _mm512_maskz_cvtepu8_epi16(~0U, half);
    else if constexpr (to == 4)
      wide = sign ? _mm512_maskz_cvtepi16_epi32(0xffff, half) : _mm512_maskz_cvtepu16_epi32(0xffff, half);
    else
      wide = sign ? _mm512_maskz_cvtepi32_epi64(0xff, half) : _mm512_maskz_cvtepu32_epi64(0xff, half);
    return bitcast<To>(wide);
  }
}

/// `to_doubles` with AVX-512.
template <class V>
inline Vector<double, lanes_of<V>> to_doubles(Avx512 /*isa*/, V value) {
  if constexpr (is_vector<V, float, 8>)
    return _mm512_maskz_cvtps_pd(0xff, value);
  else if constexpr (is_vector<V, std::int32_t, 8>)
    return _mm512_maskz_cvtepi32_pd(0xff, bitcast<__m256i>(value));
  else
    return to_doubles(Avx2{}, value);
}

}  // namespace
}  // namespace tenloom::embedded

#endif
