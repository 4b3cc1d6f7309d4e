#pragma once

// Operations on scalars and vectors that generated code needs, and that C++ has no safe operator for.

#include <type_traits>

#include "runtime/embedded/vector.hpp"

namespace tenloom::embedded {
namespace {

/// `as_unsigned` converts integers to a type whose arithmetic wraps. A narrow scalar would be promoted to a signed one.
template <class T>
inline auto as_unsigned(T value) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<std::common_type_t<std::make_unsigned_t<T>, unsigned>>(value);
  else
    return bitcast<Vector<std::make_unsigned_t<Element<T>>, lanes_of<T>>>(value);
}

/// `wrapping_add` is a + b, modulo the width of the type.
template <class T>
inline T wrapping_add(T a, T b) {
  return T(as_unsigned(a) + as_unsigned(b));
}

/// `wrapping_subtract` is a - b, modulo the width of the type.
template <class T>
inline T wrapping_subtract(T a, T b) {
  return T(as_unsigned(a) - as_unsigned(b));
}

/// `wrapping_multiply` is a * b, modulo the width of the type.
template <class T>
inline T wrapping_multiply(T a, T b) {
  return T(as_unsigned(a) * as_unsigned(b));
}

/// `wrapping_negative` is -a, modulo the width of the type.
template <class T>
inline T wrapping_negative(T a) {
  return T(-as_unsigned(a));
}

/// `wrapping_left_shift` is a << b, modulo the width of the type.
template <class T>
inline T wrapping_left_shift(T a, T b) {
  return T(as_unsigned(a) << as_unsigned(b));
}

/// `kept_apart` hides where a vector comes from. g++ 12 crashes if it merges a minimum or maximum of bytes with a mask.
template <class T>
inline T kept_apart(T value) {
#if defined(__x86_64__) && !defined(__clang__)
  if constexpr (sizeof(T) >= 16) asm("" : "+v"(value));
#endif
  return value;
}

/// `minimum` is the lesser of two integers.
template <class T>
inline T minimum(T a, T b) {
  return kept_apart(a < b ? a : b);
}

/// `maximum` is the greater of two integers.
template <class T>
inline T maximum(T a, T b) {
  return kept_apart(a < b ? b : a);
}

/// `shuffle` picks lanes from one vector, or from two laid end to end.
template <int... Lane, class V>
inline Vector<Element<V>, sizeof...(Lane)> shuffle(V first, V second = V{}) {
  return __builtin_shufflevector(first, second, Lane...);
}

}  // namespace
}  // namespace tenloom::embedded
