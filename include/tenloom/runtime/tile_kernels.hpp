#pragma once

#include <string_view>

#include <tenloom/detail/nodes.hpp>
#include <tenloom/runtime/dtype.hpp>
#include <tenloom/runtime/tile_arguments.hpp>

namespace tenloom {

using embedded::Patches;
using embedded::Tile;

/// The two kernels behind `tensorize`, for code that does its own blocking: the register tile, which multiplies
/// matrices, and the packer, which lays out a convolution's windows as the tile's right-hand factor.
///
/// They run on the caller's thread and allocate nothing. They trust their pointers, and what they write must not
/// overlap what they read.
class TileKernels {
 public:
  /// `target` is "native", "avx512", "avx2", "neon" or "generic". Throws unless this CPU runs it.
  explicit TileKernels(std::string_view target = "native");

  /// A product of any size works, but is fastest in whole register tiles of this many rows and columns.
  int tile_rows() const;
  int tile_columns(DType type) const;

  /// Does the product that `task` describes.
  void tile(const Tile<float>& task) const;
  void tile(const Tile<double>& task) const;

  /// Throws if there are positions to pack but `first` is negative, or the output's width, a step or a dilation is less
  /// than 1.
  void pack_patches(const Patches<float>& task) const;
  void pack_patches(const Patches<double>& task) const;

 private:
  const detail::Target* target_;
  const detail::RoutineTable* routines_;
};

}  // namespace tenloom
