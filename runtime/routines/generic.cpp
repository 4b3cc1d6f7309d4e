#include "runtime/embedded/patches.hpp"
#include "runtime/embedded/tile.hpp"
#include "runtime/routines/table.hpp"

namespace tenloom {

using embedded::Generic;

const RoutineTable generic_routines = {
    .of_f32 = {embedded::tile<Generic, float>, embedded::pack_patches<Generic, float>},
    .of_f64 = {embedded::tile<Generic, double>, embedded::pack_patches<Generic, double>},
    .of_i32 = {embedded::tile<Generic, std::int32_t>, embedded::pack_patches<Generic, std::int32_t>},
};

}  // namespace tenloom
