#include "runtime/embedded/patches.hpp"
#include "runtime/embedded/tile.hpp"
#include "runtime/routines/table.hpp"

TENLOOM_DEFINE_ROUTINES(generic, Generic)
