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

namespace tenloom {

using embedded::Avx2;

const RoutineTable avx2_routines = {
    .of_f32 = {embedded::tile<Avx2, float>, embedded::pack_patches<Avx2, float>},
    .of_f64 = {embedded::tile<Avx2, double>, embedded::pack_patches<Avx2, double>},
    .of_i32 = {embedded::tile<Avx2, std::int32_t>, embedded::pack_patches<Avx2, std::int32_t>},
};

}  // namespace tenloom

#endif
