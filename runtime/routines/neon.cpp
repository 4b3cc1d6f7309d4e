#if defined(__aarch64__)

#if !defined(__clang__)
#pragma GCC optimize("no-schedule-insns")  // Hoisting the tile's loads would spill its sums.
#endif

#include "runtime/embedded/patches.hpp"
#include "runtime/embedded/simd_neon.hpp"
#include "runtime/embedded/tile.hpp"
#include "runtime/routines/table.hpp"

TENLOOM_DEFINE_ROUTINES(neon, Neon)

#endif
