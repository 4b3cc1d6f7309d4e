#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <tenloom/detail/nodes.hpp>
#include <tenloom/runtime/dtype.hpp>

namespace tenloom {

using detail::Target;

/// All that the compiler knows of an instruction set: one row of data.
struct detail::Target {
  std::string_view name;
  std::string_view architecture;  ///< "x86_64" or "aarch64"; empty if the target suits any.
  std::string_view features;      ///< Comma-separated, as GCC, Clang and LLVM all spell them: "avx2,fma".
  int vector_bytes;
  int vector_registers;
  bool has_fma;
  int tile_rows;     ///< The register tile is this many rows
  int tile_vectors;  ///< of this many vectors.
  std::int64_t l1_bytes;
  std::int64_t l2_bytes;

  constexpr int lanes(DType type) const { return vector_bytes / size_of(type); }
  constexpr int tile_columns(DType type) const { return tile_vectors * lanes(type); }
  /// Whether a row of the tile is several cache lines, so that its panels come from the second-level cache.
  constexpr bool has_wide_panels() const { return tile_vectors * vector_bytes >= 256; }
};

/// Every target, the most capable first: avx512, avx2, neon, generic.
std::span<const Target> all_targets();

/// The target of that name; "native" is the most capable one that this CPU runs. Throws for any other name.
const Target& target_named(std::string_view name);

bool runs_here(const Target& target);

}  // namespace tenloom
