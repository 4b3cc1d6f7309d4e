#include "runtime/routines.hpp"

#include <array>
#include <chrono>

#include "runtime/routines/table.hpp"

namespace tenloom {
namespace {

constexpr auto tile_fields =
    std::to_array<std::string_view>({"c", "c_row_stride", "a", "a_row_stride", "a_depth_stride", "b", "b_depth_stride",
                                     "rows", "columns", "depth", "blocks", "block_count", "accumulate"});
static_assert(sizeof(embedded::Tile<float>) == 8 * tile_fields.size());

constexpr auto patches_fields = std::to_array<std::string_view>(
    {"out",        "out_stride", "image",       "channel_stride", "row_stride", "column_stride", "channels",
     "height",     "width",      "kernel_rows", "kernel_columns", "stride_y",   "stride_x",      "dilation_y",
     "dilation_x", "pad_top",    "pad_left",    "output_width",   "first",      "count"});
static_assert(sizeof(embedded::Patches<float>) == 8 * patches_fields.size());

constexpr auto clock_fields = std::to_array<std::string_view>({"nanoseconds"});

void read_clock(std::int64_t* const* nanoseconds) {
  **nanoseconds = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class T>
void* address_in(const RoutinesOf<T>& routines, Routine routine) {
  return routine == Routine::tile ? reinterpret_cast<void*>(routines.tile)
                                  : reinterpret_cast<void*>(routines.pack_patches);
}

}  // namespace

const RoutineInfo& info(Routine routine) {
  static constexpr RoutineInfo tile{"tile", "Tile", tile_fields};
  static constexpr RoutineInfo pack_patches{"pack_patches", "Patches", patches_fields};
  static constexpr RoutineInfo clock{"read_clock", "Clock", clock_fields};
  return routine == Routine::tile ? tile : routine == Routine::pack_patches ? pack_patches : clock;
}

void* address_of(Routine routine, DType element, const Target& target) {
  if (routine == Routine::read_clock) return reinterpret_cast<void*>(&read_clock);
  const RoutineTable& table = table_of(target);
  if (element == i32) return address_in(table.of_i32, routine);
  return element == f32 ? address_in(table.of_f32, routine) : address_in(table.of_f64, routine);
}

}  // namespace tenloom
