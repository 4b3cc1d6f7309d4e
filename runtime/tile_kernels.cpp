#include <tenloom/runtime/tile_kernels.hpp>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/routines/table.hpp"
#include "runtime/target.hpp"

namespace tenloom {
namespace {

template <class T>
void check_and_pack(const RoutinesOf<T>& routines, const Patches<T>& task) {
  const auto require = [&](std::string_view field, std::int64_t value, std::int64_t least) {
    if (task.count <= 0 || value >= least) return;
    throw Error(fmt::format("cannot pack patches: {} is {}, but must be at least {}", field, value, least));
  };
  require("first", task.first, 0);
  require("output_width", task.output_width, 1);
  require("stride_y", task.stride_y, 1);
  require("stride_x", task.stride_x, 1);
  require("dilation_y", task.dilation_y, 1);
  require("dilation_x", task.dilation_x, 1);
  routines.pack_patches(task);
}

}  // namespace

TileKernels::TileKernels(std::string_view target) : target_(&target_named(target)), routines_(&table_of(*target_)) {
  if (!runs_here(*target_)) {
    throw Error(fmt::format("this CPU cannot run target {}", target),
                fmt::format("the best that it runs is {}", target_named("native").name));
  }
}

int TileKernels::tile_rows() const { return target_->tile_rows; }
int TileKernels::tile_columns(DType type) const { return target_->tile_columns(type); }

void TileKernels::tile(const Tile<float>& task) const { routines_->of_f32.tile(task); }
void TileKernels::tile(const Tile<double>& task) const { routines_->of_f64.tile(task); }

void TileKernels::pack_patches(const Patches<float>& task) const { check_and_pack(routines_->of_f32, task); }
void TileKernels::pack_patches(const Patches<double>& task) const { check_and_pack(routines_->of_f64, task); }

}  // namespace tenloom
