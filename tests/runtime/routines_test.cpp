// Vectors wider than this file's registers are passed only between its own functions, so their ABI does not matter.
#pragma GCC diagnostic ignored "-Wpsabi"

#include "runtime/routines.hpp"

#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "runtime/embedded/patches.hpp"
#include "runtime/embedded/simd_avx512.hpp"
#include "runtime/embedded/simd_neon.hpp"
#include "runtime/embedded/tile.hpp"
#include "tests/runtime/routine_checks.hpp"

namespace tenloom::testing {
namespace {

/// The vectors of AVX-512 on the portable layer, so that their logic is tested on any CPU.
struct Wide : embedded::Generic {
  static constexpr int vector_bytes = 64;
  static constexpr int tile_rows = 2;
  static constexpr int tile_vectors = 4;
};

template <class T>
std::vector<Implementation<T>> implementations() {
  std::vector<Implementation<T>> result;
  for (const Target& target : all_targets()) {
    if (!runs_here(target)) continue;
    result.push_back(
        {std::string(target.name), target.has_fma, target.tile_columns(dtype_of<T>),
         reinterpret_cast<void (*)(const Tile<T>&)>(address_of(Routine::tile, dtype_of<T>, target)),
         reinterpret_cast<void (*)(const Patches<T>&)>(address_of(Routine::pack_patches, dtype_of<T>, target))});
  }
  if constexpr (std::is_same_v<T, float>) {
    result.push_back({"wide", false, 64, embedded::tile<Wide, T>, embedded::pack_patches<Wide, T>});
  }
  return result;
}

template <class Isa>
void check_describes(std::string_view name) {
  const Target& target = target_named(name);
  CHECK(Isa::vector_bytes == target.vector_bytes);
  CHECK(Isa::tile_rows == target.tile_rows);
  CHECK(Isa::tile_vectors == target.tile_vectors);
  CHECK(Isa::has_fma == target.has_fma);
}

TEST_CASE("the SIMD layer and the table of targets agree") {
  check_describes<embedded::Generic>("generic");
#if defined(__x86_64__)
  check_describes<embedded::Avx2>("avx2");
  check_describes<embedded::Avx512>("avx512");
#elif defined(__aarch64__)
  check_describes<embedded::Neon>("neon");
#endif
}

TEST_CASE_TEMPLATE("the tile is exact for every small shape", T, float, double, std::int32_t) {
  for (const auto& implementation : implementations<T>()) CHECK(TileCheck<T>(implementation).fault() == "");
}

TEST_CASE_TEMPLATE("the packer is exact for every small image, and for any geometry", T, float, double, std::int32_t) {
  for (const auto& implementation : implementations<T>()) CHECK(PackerCheck<T>(implementation).fault() == "");
}

TEST_CASE_TEMPLATE("empty tiles and patches read nothing", T, float, double, std::int32_t) {
  for (const auto& implementation : implementations<T>()) {
    implementation.tile({.rows = 0, .columns = 16, .depth = 4});
    implementation.tile({.rows = 6, .columns = -1, .depth = 4});
    implementation.pack_patches({.channels = 1, .kernel_rows = 1, .kernel_columns = 1, .count = 0});

    std::vector<T> c(40, T{-1});
    implementation.tile({.c = c.data(), .c_row_stride = 20, .rows = 2, .columns = 20, .depth = 0, .accumulate = 1});
    CHECK(c == std::vector<T>(40, -1));
    implementation.tile({.c = c.data(), .c_row_stride = 20, .rows = 2, .columns = 20, .depth = -3});
    CHECK(c == std::vector<T>(40, 0));
  }
}

}  // namespace
}  // namespace tenloom::testing
