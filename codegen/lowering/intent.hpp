#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// What a store of a stage that only moves data is meant to do. It is in terms of the stage's own axes, and owes
/// nothing to the stage's loops, so a proof can hold those to it.
struct Intent {
  std::vector<Sweep> region;  ///< The points that are being computed.
  Access destination;         ///< Where each belongs.
  Expr value;                 ///< A read, a constant, or a `select` between such by a condition on indices.
  std::unordered_map<const ExprNode*, Access> reads;

  /// Visits all but those inside `value`.
  void for_each_index(const std::function<void(Index&)>& visit);
};

/// Whether an expression is "and", "or" or "not" of bools.
bool is_connective(const Expr& expr);

/// The intent of storing one of the tensors of stage `id` for `region`. Null unless intents are wanted and it only
/// moves data. `destination` is in terms of the stage's axes.
std::shared_ptr<const Intent> intent_of(Context& context, int id, const Box& region, int component,
                                        const std::function<Access(std::vector<Index>)>& destination);

}  // namespace tenloom::loops
