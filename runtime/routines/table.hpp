#pragma once

// Each source in this folder compiles the routines for one target. It names the instruction set by a pragma after the
// standard headers, not by a compiler flag, so that no inline function that others share is compiled for it.

#include <tenloom/detail/nodes.hpp>
#include <tenloom/runtime/tile_arguments.hpp>

namespace tenloom {

using detail::RoutineTable;
using detail::Target;

template <class T>
struct RoutinesOf {
  void (*tile)(const embedded::Tile<T>&);
  void (*pack_patches)(const embedded::Patches<T>&);
};

struct detail::RoutineTable {
  RoutinesOf<float> of_f32;
  RoutinesOf<double> of_f64;
  RoutinesOf<std::int32_t> of_i32;
};

/// Throws unless `target` is one of this machine's architecture.
const RoutineTable& table_of(const Target& target);

}  // namespace tenloom

// Defines the table `target`_routines over a SIMD layer, and the C symbols that emitted LLVM IR calls, such as
// tenloom_tile_f32_avx2. Only a macro can put those names together.
#define TENLOOM_DEFINE_ROUTINES(target, Simd)                                                                     \
  TENLOOM_EXPORT_ROUTINES(f32, float, target, Simd)                                                               \
  TENLOOM_EXPORT_ROUTINES(f64, double, target, Simd)                                                              \
  TENLOOM_EXPORT_ROUTINES(i32, std::int32_t, target, Simd)                                                        \
  namespace tenloom {                                                                                             \
  extern const RoutineTable target##_routines = {{tenloom_tile_f32_##target, tenloom_pack_patches_f32_##target},  \
                                                 {tenloom_tile_f64_##target, tenloom_pack_patches_f64_##target},  \
                                                 {tenloom_tile_i32_##target, tenloom_pack_patches_i32_##target}}; \
  }

#define TENLOOM_EXPORT_ROUTINES(type, T, target, Simd)                                                \
  extern "C" void tenloom_tile_##type##_##target(const tenloom::embedded::Tile<T>& task) {            \
    tenloom::embedded::tile<tenloom::embedded::Simd, T>(task);                                        \
  }                                                                                                   \
  extern "C" void tenloom_pack_patches_##type##_##target(const tenloom::embedded::Patches<T>& task) { \
    tenloom::embedded::pack_patches<tenloom::embedded::Simd, T>(task);                                \
  }
