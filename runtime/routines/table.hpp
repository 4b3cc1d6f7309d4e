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

/// Each is defined only on its own architecture.
extern const RoutineTable avx512_routines;
extern const RoutineTable avx2_routines;
extern const RoutineTable neon_routines;
extern const RoutineTable generic_routines;

/// Throws unless `target` is one of this machine's architecture.
const RoutineTable& table_of(const Target& target);

}  // namespace tenloom
