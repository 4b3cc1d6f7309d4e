#pragma once

#include <cstdint>

#include "runtime/embedded/vector.hpp"

namespace tenloom::embedded {
namespace {

/// `store_streaming` writes a vector of 16 bytes or more past the cache, if it is aligned enough for that. A fence must
/// come before another thread is told of it.
template <class V>
inline void store_streaming(Element<V>* address, V value) {
#if defined(__x86_64__)
  if (reinterpret_cast<std::uintptr_t>(address) % 16 == 0) {
    using Piece = Vector<long long, 2>;
#pragma GCC unroll 4
    for (unsigned at = 0; at < sizeof(V); at += 16) {
      Piece piece;
      __builtin_memcpy(&piece, reinterpret_cast<const char*>(&value) + at, 16);
#if defined(__clang__)
      __builtin_nontemporal_store(piece, reinterpret_cast<Piece*>(address) + at / 16);
#else
      __builtin_ia32_movntdq(reinterpret_cast<Piece*>(address) + at / 16, piece);
#endif
    }
    return;
  }
#endif
  store(address, value);
}

}  // namespace
}  // namespace tenloom::embedded
