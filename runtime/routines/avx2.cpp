#if defined(__x86_64__)

#include <immintrin.h>

#include <cstdint>
#include <type_traits>
#include <utility>

#include "runtime/routines/table.hpp"

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#include "runtime/embedded/patches.hpp"
#include "runtime/embedded/simd_avx2.hpp"
#include "runtime/embedded/tile.hpp"

#if defined(__clang__)
#pragma clang attribute pop
#endif

TENLOOM_DEFINE_ROUTINES(avx2, Avx2)

#endif
