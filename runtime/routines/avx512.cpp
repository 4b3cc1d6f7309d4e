#if defined(__x86_64__)

#include <immintrin.h>

#include <cstdint>
#include <type_traits>
#include <utility>

#include "runtime/routines/table.hpp"

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,avx2,fma"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512vl,avx512bw,avx512dq,avx2,fma")
#endif

#include "runtime/embedded/patches.hpp"
#include "runtime/embedded/simd_avx512.hpp"
#include "runtime/embedded/tile.hpp"

#if defined(__clang__)
#pragma clang attribute pop
#endif

namespace tenloom {

using embedded::Avx512;

const RoutineTable avx512_routines = {
    .of_f32 = {embedded::tile<Avx512, float>, embedded::pack_patches<Avx512, float>},
    .of_f64 = {embedded::tile<Avx512, double>, embedded::pack_patches<Avx512, double>},
    .of_i32 = {embedded::tile<Avx512, std::int32_t>, embedded::pack_patches<Avx512, std::int32_t>},
};

}  // namespace tenloom

#endif
