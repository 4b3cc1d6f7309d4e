#pragma once

// Turns tensorized loops into calls of the runtime's kernels, or refuses them with the reason.

#include <optional>
#include <span>
#include <vector>

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// The loops of a sum of products from some depth inwards, seen as the register tile: the last spatial loop is its
/// columns, another its rows, and the reduction loops its depth.
class TileCall {
 public:
  TileCall(Context& context, int id, const Nest& nest, int depth);

  bool can_write(const Access& result) const;
  /// Stores the sum of the factors' products in `result`, or adds it unless `accumulate` is 0. The sum is empty unless
  /// `conditions` hold.
  void emit(std::span<const Expr> factors, const Access& result, const Index& accumulate,
            const Conjunction& conditions) const;
  /// Runs `body` over the rows and columns, in vectors.
  void for_each_element(const Builder::Emit& body) const;

 private:
  struct Depth;

  Access locate(const Expr& factor) const;
  std::optional<Index> stride(const Access& access, const NestLoop* loop) const;
  Depth merge_reduction_loops(const Access& a, const Access& b) const;

  Context& context_;
  const StagePlan& stage_;
  const Nest& nest_;
  std::span<const NestLoop> loops_;
  const NestLoop* rows_ = nullptr;
  const NestLoop* columns_ = nullptr;
};

/// Emits the convolution packer for the loops of a stage from `depth` inwards.
void call_packer(Context& context, int id, const Nest& nest, int depth, std::shared_ptr<const Intent> intent);

/// `access` with one offset, simplified as it is inside `loops`.
Access flatten_inside(const Access& access, std::span<const NestLoop> loops, Facts& facts);
/// A flat `access` at the first iteration of `loops`.
Access at_start(Access access, std::span<const NestLoop> loops);
/// Refuses unless each of the loops from `depth` inwards runs the same way whatever the others do.
void require_rectangle(const StagePlan& stage, const Nest& nest, int depth);

}  // namespace tenloom::loops
