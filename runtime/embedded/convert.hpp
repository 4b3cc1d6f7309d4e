#pragma once

#include <cstdint>
#include <type_traits>

#include "runtime/embedded/simd.hpp"

namespace tenloom::embedded {
namespace {

/// `convert` casts each lane as C++ would. A float must fit the integer that it becomes.
template <class To, class Isa, class From>
inline To convert(Isa isa, From value) {
  constexpr int from_bytes = sizeof(Element<From>);
  constexpr int to_bytes = sizeof(Element<To>);
  constexpr bool from_integer = std::is_integral_v<Element<From>>;
  constexpr bool to_integer = std::is_integral_v<Element<To>>;
  if constexpr (from_integer && to_integer && to_bytes > from_bytes) {
    return widen<To>(isa, value);
  } else if constexpr (from_integer && to_integer && to_bytes < from_bytes) {
    constexpr int step = from_bytes / to_bytes;
    return slice<lanes_of<To>, 0, step>(bitcast<Vector<Element<To>, lanes_of<To> * step>>(value));
  } else if constexpr (from_integer != to_integer && (from_bytes < 4 || to_bytes < 4)) {
    // Hardware converts no narrower integer to or from a float, and g++ would go lane by lane.
    return convert<To>(isa, convert<Vector<std::int32_t, lanes_of<To>>>(isa, value));
  } else if constexpr (!to_integer && to_bytes == 8) {
    return to_doubles(isa, value);
  } else {
    return __builtin_convertvector(value, To);
  }
}

}  // namespace
}  // namespace tenloom::embedded
