#pragma once

// Loops and branches over whole tensors. Each takes its body as a function, which it calls once, on tensors that stand
// for the values of one run. The stages that the body makes are scheduled like any others. A body may use tensors from
// outside, and whatever depends on none of its parameters is computed once, beforehand.

#include <functional>
#include <optional>
#include <tenloom/edsl/tensor.hpp>
#include <vector>

namespace tenloom {

/// A tuple of tensors.
using Tensors = std::vector<TenExpr>;

/// What one step of a scan gives; or the whole scan, whose outputs have the steps as a new first axis.
struct Scanned {
  Tensors carries;
  Tensors outputs = {};
};

/// Of `scan`.
struct ScanOptions {
  bool reverse = false;                ///< Whether to walk from the last item to the first. Outputs keep their places.
  std::optional<DimExpr> length = {};  ///< The number of steps, which is needed if there is no sequence.
};

/// Runs `step` for each item along the first axis of `sequences`. Each step gets the carries that the one before gave,
/// and must keep their types and shapes.
Scanned scan(const Tensors& carries, const Tensors& sequences,
             const std::function<Scanned(const Tensors& carries, const Tensors& items)>& step,
             const ScanOptions& options = {});

/// Replaces `carries` by `step` of them for as long as the first, a scalar bool, is true.
Tensors while_loop(const Tensors& carries, const std::function<Tensors(const Tensors&)>& step);

/// Runs just one of `branches` on `operands`: the one at `selector`, a scalar integer or bool, or else the nearest. The
/// branches must give the same types and shapes.
Tensors choose(const TenExpr& selector, const Tensors& operands,
               const std::vector<std::function<Tensors(const Tensors&)>>& branches);

}  // namespace tenloom
