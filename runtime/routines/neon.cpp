#if defined(__aarch64__)

#if !defined(__clang__)
#pragma GCC optimize("no-schedule-insns")  // Hoisting the tile's loads would spill its sums.
#endif

#include "runtime/embedded/patches.hpp"
#include "runtime/embedded/simd_neon.hpp"
#include "runtime/embedded/tile.hpp"
#include "runtime/routines/table.hpp"

namespace tenloom {

using embedded::Neon;

const RoutineTable neon_routines = {
    .of_f32 = {embedded::tile<Neon, float>, embedded::pack_patches<Neon, float>},
    .of_f64 = {embedded::tile<Neon, double>, embedded::pack_patches<Neon, double>},
    .of_i32 = {embedded::tile<Neon, std::int32_t>, embedded::pack_patches<Neon, std::int32_t>},
};

}  // namespace tenloom

#endif
