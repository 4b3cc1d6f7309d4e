#pragma once

// The operations of simd.hpp with AVX2 and FMA.

#if defined(__x86_64__)

#include <immintrin.h>

#include <cstdint>
#include <type_traits>

#include "runtime/embedded/simd.hpp"

namespace tenloom::embedded {
namespace {

/// `Avx2` has 16 registers of 32 bytes.
struct Avx2 : Generic {
  static constexpr int vector_bytes = 32;
  static constexpr int tile_rows = 6;
  static constexpr int tile_vectors = 2;
  static constexpr bool has_fma = true;
  static constexpr bool has_masked_loads = true;
};

/// `fma` with AVX2.
template <class V>
inline V fma(Avx2 /*isa*/, V a, V b, V c) {
  if constexpr (is_vector<V, float, 8>)
    return _mm256_fmadd_ps(a, b, c);
  else if constexpr (is_vector<V, float, 4>)
    return _mm_fmadd_ps(a, b, c);
  else if constexpr (is_vector<V, double, 4>)
    return _mm256_fmadd_pd(a, b, c);
  else if constexpr (is_vector<V, double, 2>)
    return _mm_fmadd_pd(a, b, c);
  else
    return slice<2>(_mm_fmadd_ps(slice<4>(a), slice<4>(b), slice<4>(c)));
}

/// `add_pairs` with AVX2.
template <class V>
inline V add_pairs(Avx2 /*isa*/, V a, V b, V c) {
  return bitcast<V>(_mm256_add_epi32(bitcast<__m256i>(c), _mm256_madd_epi16(bitcast<__m256i>(a), bitcast<__m256i>(b))));
}

/// `square_root` with AVX2.
template <class V>
inline V square_root(Avx2 /*isa*/, V value) {
  if constexpr (is_vector<V, float, 8>)
    return _mm256_sqrt_ps(value);
  else if constexpr (is_vector<V, float, 4>)
    return _mm_sqrt_ps(value);
  else if constexpr (is_vector<V, double, 4>)
    return _mm256_sqrt_pd(value);
  else if constexpr (is_vector<V, double, 2>)
    return _mm_sqrt_pd(value);
  else
    return slice<2>(_mm_sqrt_ps(slice<4>(value)));
}

/// `greater_or_else` with AVX2. g++ does not find the instruction itself if one side is a constant.
template <class V>
inline V greater_or_else(Avx2 /*isa*/, V a, V b) {
  if constexpr (is_vector<V, float, 8>)
    return _mm256_max_ps(a, b);
  else if constexpr (is_vector<V, double, 4>)
    return _mm256_max_pd(a, b);
  else
    return greater_or_else(Generic{}, a, b);
}

/// `less_or_else` with AVX2. g++ does not find the instruction itself if one side is a constant.
template <class V>
inline V less_or_else(Avx2 /*isa*/, V a, V b) {
  if constexpr (is_vector<V, float, 8>)
    return _mm256_min_ps(a, b);
  else if constexpr (is_vector<V, double, 4>)
    return _mm256_min_pd(a, b);
  else
    return less_or_else(Generic{}, a, b);
}

/// `round_to` with AVX2.
template <Rounding Direction, class V>
inline V round_to(Avx2 /*isa*/, V value) {
  constexpr int mode = static_cast<int>(Direction) | _MM_FROUND_NO_EXC;
  if constexpr (is_vector<V, float, 8>)
    return _mm256_round_ps(value, mode);
  else if constexpr (is_vector<V, float, 4>)
    return _mm_round_ps(value, mode);
  else if constexpr (is_vector<V, double, 4>)
    return _mm256_round_pd(value, mode);
  else if constexpr (is_vector<V, double, 2>)
    return _mm_round_pd(value, mode);
  else
    return slice<2>(_mm_round_ps(slice<4>(value), mode));
}

/// `low_register` puts a vector of at most 16 bytes in a register of 16, with zeros after it.
template <class V>
inline __m128i low_register(V value) {
  if constexpr (sizeof(V) == 16)
    return bitcast<__m128i>(value);
  else
    return __m128i{static_cast<long long>(bitcast<std::make_unsigned_t<Integer<sizeof(V)>>>(value)), 0};
}

/// `byte_signs` gathers the top bit of each byte of a vector of at most 32.
template <class V>
inline std::uint32_t byte_signs(V value) {
  if constexpr (sizeof(V) == 32)
    return _mm256_movemask_epi8(bitcast<__m256i>(value));
  else
    return _mm_movemask_epi8(low_register(value));
}

/// `any_lane` with AVX2.
template <class M>
inline bool any_lane(Avx2 /*isa*/, M mask) {
  return byte_signs(mask) != 0;
}

/// `load_masked` with AVX2, which has it for lanes of 4 and 8 bytes.
template <class V>
inline V load_masked(Avx2 /*isa*/, const Element<V>* address, Mask<V> mask) {
  const auto* words = reinterpret_cast<const float*>(address);
  if constexpr (sizeof(Element<V>) < 4)
    return load_masked<V>(Generic{}, address, mask);
  else if constexpr (sizeof(V) == 32)
    return bitcast<V>(_mm256_maskload_ps(words, bitcast<__m256i>(mask)));
  else
    return bitcast<V>(slice<sizeof(V) / 4>(_mm_maskload_ps(words, low_register(mask))));
}

/// `store_masked` with AVX2, whose own instruction is very slow on AMD. Most masks are a loop's tail.
template <class V>
inline void store_masked(Avx2 /*isa*/, Element<V>* address, V value, Mask<V> mask) {
  const std::uint64_t bytes = byte_signs(mask);
  if ((bytes & (bytes + 1)) == 0) {
    store_first(address, value, __builtin_ctzll(bytes + 1) / sizeof(Element<V>));
  } else {
    store_masked(Generic{}, address, value, mask);
  }
}

/// `widen` with AVX2. g++ would widen half a vector at a time.
template <class To, class From>
inline To widen(Avx2 /*isa*/, From value) {
  constexpr int from = sizeof(Element<From>);
  constexpr int to = sizeof(Element<To>);
  constexpr bool sign = std::is_signed_v<Element<From>>;
  const __m128i low = low_register(value);
  __m256i wide;
  if constexpr (to == 2)
    wide = sign ? _mm256_cvtepi8_epi16(low) : _mm256_cvtepu8_epi16(low);
  else if constexpr (to == 4 && from == 1)
    wide = sign ? _mm256_cvtepi8_epi32(low) : _mm256_cvtepu8_epi32(low);
  else if constexpr (to == 4)
    wide = sign ? _mm256_cvtepi16_epi32(low) : _mm256_cvtepu16_epi32(low);
  else if constexpr (from == 1)
    wide = sign ? _mm256_cvtepi8_epi64(low) : _mm256_cvtepu8_epi64(low);
  else if constexpr (from == 2)
    wide = sign ? _mm256_cvtepi16_epi64(low) : _mm256_cvtepu16_epi64(low);
  else
    wide = sign ? _mm256_cvtepi32_epi64(low) : _mm256_cvtepu32_epi64(low);
  return slice<lanes_of<To>>(bitcast<Vector<Element<To>, 32 / to>>(wide));
}

/// `to_doubles` with AVX2. g++ would convert half a vector at a time.
template <class V>
inline Vector<double, lanes_of<V>> to_doubles(Avx2 /*isa*/, V value) {
  if constexpr (is_vector<V, float, 4>)
    return _mm256_cvtps_pd(value);
  else if constexpr (is_vector<V, std::int32_t, 4>)
    return _mm256_cvtepi32_pd(low_register(value));
  else
    return to_doubles(Generic{}, value);
}

}  // namespace
}  // namespace tenloom::embedded

#endif
