#pragma once

// Turns tensorized loops into calls of the runtime's kernels, or refuses them with the reason.

#include <optional>
#include <span>
#include <vector>

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// The loops of a sum of products from some depth inwards, seen as rows, columns and depth of the register tile.
class TileCall {
 public:
  /// Of the ways to see them, takes one in which the tile can write to `result`, if there is one.
  static TileCall match(Context& context, int id, const Nest& nest, int depth, std::span<const Expr> factors,
                        const Access& result);

  const NestLoop* columns() const { return columns_; }
  bool can_write(const Access& result) const;

  /// Stores the sum in `result`, or adds it unless `accumulate` is 0. Without `has_terms`, the sum is empty.
  void emit(const Access& result, const Index& accumulate, bool has_terms) const;
  /// Runs `body` over the rows and columns, in vectors.
  void for_each_element(const Builder::Emit& body) const;

 private:
  /// Reduction loops that step through both factors evenly, seen as one.
  struct Run {
    Index extent;
    Index a_stride;
    Index b_stride;
  };

  TileCall(Context& context, int id, const Nest& nest, int depth);
  bool assign_roles(bool swapped, const NestLoop* rows, const NestLoop* columns);
  void merge_reduction_loops();
  [[noreturn]] void refuse_because(const std::string& reason, const std::string& help) const;

  Context* context_;
  const StagePlan* stage_;
  std::span<const NestLoop> loops_;
  std::vector<Access>
      factors_;  ///< Flat. Once roles are assigned: the one with the rows, then the one with the columns.
  const NestLoop* rows_ = nullptr;
  const NestLoop* columns_ = nullptr;
  Run depth_;
  std::optional<Access> blocks_;
};

/// Emits the convolution packer for the loops of a stage from `depth` inwards.
void call_packer(Context& context, int id, const Nest& nest, int depth);

/// `access` with one offset, simplified as it is inside `loops`.
Access flatten_inside(const Access& access, std::span<const NestLoop> loops, Facts& facts);
/// A flat `access` at the first iteration of `loops`.
Access at_start(Access access, std::span<const NestLoop> loops);
/// Refuses unless each of the loops from `depth` inwards runs the same way whatever the others do.
void require_rectangle(const StagePlan& stage, const Nest& nest, int depth);

}  // namespace tenloom::loops
