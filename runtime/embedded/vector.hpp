#pragma once

// Vectors of any element type and any power of two of lanes, and what the compilers do well with them unaided.
//
// What this and the other SIMD headers define is in an unnamed namespace. Each source compiles them for an instruction
// set of its own, and the linker must not hand one source the copy of another.

#include <cstdint>
#include <type_traits>
#include <utility>

namespace tenloom::embedded {
namespace {

/// `Vector` holds `Lanes` values of type `T`. Operators work lane by lane.
template <class T, int Lanes>
struct VectorType {
  using Type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};
template <class T, int Lanes>
using Vector = typename VectorType<T, Lanes>::Type;

/// `Element` is the type of one lane.
template <class V>
using Element = std::decay_t<decltype(std::declval<V>()[0])>;

/// `lanes_of` counts a vector's lanes.
template <class V>
constexpr int lanes_of = sizeof(V) / sizeof(Element<V>);

/// `is_vector` says whether `V` is `Lanes` values of type `T`.
template <class V, class T, int Lanes>
constexpr bool is_vector = std::is_same_v<Element<V>, T> && lanes_of<V> == Lanes;

/// `Integer` is the signed integer of that many bytes.
template <int Bytes>
using Integer = std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, std::int8_t, std::int16_t>,
                                   std::conditional_t<Bytes == 4, std::int32_t, std::int64_t>>;

/// `Mask` is what comparing two `V` gives: all ones in a lane that is on, and 0 in one that is off.
template <class V>
using Mask = Vector<Integer<sizeof(Element<V>)>, lanes_of<V>>;

/// `bitcast` reads the bits of a scalar or a vector as another type of the same size.
template <class To, class From>
inline To bitcast(From value) {
  return __builtin_bit_cast(To, value);
}

/// `splat` puts one value in every lane.
template <class V>
inline V splat(Element<V> value) {
  return value - V{};  // A sum would lose the sign of -0.
}

/// `load` reads a vector that is aligned only as its elements are.
template <class V>
inline V load(const Element<V>* address) {
  using Unaligned [[gnu::vector_size(sizeof(V)), gnu::aligned(1), gnu::may_alias]] = Element<V>;
  return *reinterpret_cast<const Unaligned*>(address);
}

/// `store` writes a vector that is aligned only as its elements are.
template <class V>
inline void store(Element<V>* address, V value) {
  using Unaligned [[gnu::vector_size(sizeof(V)), gnu::aligned(1), gnu::may_alias]] = Element<V>;
  *reinterpret_cast<Unaligned*>(address) = value;
}

/// `slice` picks `Count` lanes, `Step` apart, from lane `First` on. Lanes past the end are 0.
template <int First, int Step, class V, int... Lane>
inline auto slice(V value, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(
      value, V{}, (First + Lane * Step) % lanes_of<V> + (First + Lane * Step < lanes_of<V> ? 0 : lanes_of<V>)...);
}
template <int Count, int First = 0, int Step = 1, class V>
inline Vector<Element<V>, Count> slice(V value) {
  return slice<First, Step>(value, std::make_integer_sequence<int, Count>{});
}

/// `store_first` writes the first `count` lanes, at most all of them, and touches nothing after those.
template <class V>
inline void store_first(Element<V>* address, V value, int count) {
  constexpr int half = lanes_of<V> / 2;
  if (count == lanes_of<V>) {
    store(address, value);
  } else if constexpr (half == 1) {
    if (count == 1) *address = value[0];
  } else {
    auto rest = slice<half>(value);
    if (count >= half) {
      store(address, rest);
      address += half;
      rest = slice<half, half>(value);
    }
    store_first(address, rest, count & (half - 1));
  }
}

/// `first_lanes` is the mask of the first `count` lanes.
template <class V>
inline Mask<V> first_lanes(int count) {
  Mask<V> numbers{};
#pragma GCC unroll 64
  for (int lane = 0; lane < lanes_of<V>; ++lane) numbers[lane] = lane;
  return numbers < splat<Mask<V>>(count);
}

/// `magnitude` clears the sign of each lane of floats.
template <class V>
inline V magnitude(V value) {
  return bitcast<V>(bitcast<Mask<V>>(value) & ~bitcast<Mask<V>>(-V{}));
}

}  // namespace
}  // namespace tenloom::embedded
