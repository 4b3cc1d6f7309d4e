#pragma once

#include <span>
#include <string>
#include <vector>

#include "codegen/builder.hpp"
#include "codegen/lowering/nest.hpp"

namespace tenloom::loops {

/// A buffer, or the part of it at some first indices, or a box in that.
struct View {
  Buffer buffer;
  std::vector<Index> leading;
  std::vector<Index> corner;  ///< Of the box; empty for zeros.

  Access at(std::vector<Index> indices) const;
  View row(const Index& index) const;
  bool operator==(const View&) const = default;
};

/// The memory that holds a tensor, or a part of one.
struct Home {
  std::vector<View> views;  ///< One for each tensor of the node.
  std::vector<Axis> axes;
  std::vector<Index> layout;  ///< Where the element at `axes` goes. Empty for row-major order.
  std::vector<Index> origin;  ///< The position of the buffers' first element. Empty for zeros.

  std::vector<std::pair<int, View>> mirrors;  ///< Further places to which the stage writes one of its tensors.

  Access at(int component, std::vector<Index> indices) const;
};

/// A home for `region` of a stage, with its buffers in `storage`. Its extents depend on named dimensions only.
/// Rows are padded to a multiple of `row_bytes`.
Home make_home(const StagePlan& stage, const Box& region, Storage storage, Facts& facts, int row_bytes = 1);

/// The conditions under which a stage streams, if it ever does.
std::optional<std::vector<Index>> when_to_stream(const StagePlan& stage);

/// A buffer that lives inside a loop nest: on the stack if it is small, and otherwise in the arena.
Buffer make_temporary(std::string name, DType element, std::vector<Index> extents, bool padded = false);

Buffer make_constant_buffer(std::string name, Array data);

}  // namespace tenloom::loops
