#include <fmt/format.h>

#include <cmath>

#include <tenloom/edsl/operators/networks.hpp>

#include "edsl/nodes.hpp"
#include "edsl/ops/broadcast.hpp"
#include "edsl/ops/contraction.hpp"
#include "edsl/ops/floats.hpp"
#include "edsl/ops/softmax.hpp"

namespace tenloom {
namespace {

/// The batch axes of the scores, which the queries and the keys are broadcast to.
ShapeExpr checked_batch(const OperatorCall& call, const std::optional<TenExpr>& mask) {
  const TenExpr& query = call.operands[0];
  const TenExpr& key = call.operands[1];
  const TenExpr& value = call.operands[2];
  if (query.rank() < 2 || key.rank() < 2 || value.rank() < 2 || query.shape()[-1] != key.shape()[-1] ||
      key.shape()[-2] != value.shape()[-2]) {
    call.refuse("the shapes must be [..., queries, depth], [..., keys, depth] and [..., keys, width]");
  }
  const std::optional<ShapeExpr> batch = broadcast(batch_of(query), batch_of(key));
  if (!batch || !broadcast(*batch, batch_of(value))) call.refuse("the batch axes do not broadcast", broadcast_rule);
  if (!mask) return *batch;

  if (mask->dtype() != boolean && mask->dtype() != query.dtype())
    call.refuse(fmt::format("the mask must be bool or {}, but is {}", name_of(query.dtype()), describe(*mask)));
  const ShapeExpr scores = *batch + ShapeExpr{query.shape()[-2], key.shape()[-2]};
  if (broadcast(mask->shape(), scores) != scores)
    call.refuse(fmt::format("the mask {} does not broadcast to {}", describe(*mask), to_string(scores)),
                broadcast_rule);
  return *batch;
}

std::vector<std::string> score_axes(int batch_rank) {
  std::vector<std::string> names = numbered_names("b", batch_rank);
  names.insert(names.end(), {"i", "j"});
  return names;
}

TenExpr scores_of(const OperatorCall& call, const ShapeExpr& batch, const std::optional<Expr>& given_scale) {
  const TenExpr& query = call.operands[0];
  const TenExpr& key = call.operands[1];
  const DType type = query.dtype();
  const DimExpr& depth = query.shape()[-1];
  const Expr scale = given_scale ? call.scalar("scale", *given_scale, type) : 1 / sqrt(cast(type, max(depth, 1)));
  const Axis k = reduce_axis("k", depth);
  const ShapeExpr shape = batch + ShapeExpr{query.shape()[-2], key.shape()[-2]};
  return compute(call.stage("scores"), shape, score_axes(batch.rank()), [&](const Indices& point) {
    const auto element_of = [&](const TenExpr& tensor, const Expr& row) {
      Indices indices = broadcast_indices(batch_of(tensor), batch, point);
      indices.insert(indices.end(), {row, k});
      return tensor(indices);
    };
    return sum(element_of(query, point[batch.rank()]) * element_of(key, point.back()), {k}) * scale;
  });
}

TenExpr masked(const OperatorCall& call, const TenExpr& scores, const AttentionOptions& options) {
  return compute(call.stage("masked"), scores.shape(), score_axes(scores.rank() - 2), [&](const Indices& point) {
    Expr score = scores(point);
    if (options.mask) {
      const Expr mask = (*options.mask)(broadcast_indices(options.mask->shape(), scores.shape(), point));
      score = mask.dtype() == boolean ? select(mask, score, -HUGE_VAL) : score + mask;
    }
    return options.causal ? select(point.back() <= point[scores.rank() - 2], score, -HUGE_VAL) : score;
  });
}

}  // namespace

TenExpr attention(const TenExpr& query, const TenExpr& key, const TenExpr& value, const AttentionOptions& options) {
  const OperatorCall call{"attention", {query, key, value}};
  call.check_floats();
  if (is_half(query.dtype()))
    return cast(query.dtype(), attention(widened(query), widened(key), widened(value),
                                         {widened(options.mask), options.causal, options.scale}));
  TenExpr scores = scores_of(call, checked_batch(call, options.mask), options.scale);
  if (options.mask || options.causal) scores = masked(call, scores, options);
  const TenExpr weights = ShiftedLogits({call.stage("softmax"), {scores}}, -1).softmax();
  return matrix_product({call.name, {weights, value}});
}

}  // namespace tenloom
