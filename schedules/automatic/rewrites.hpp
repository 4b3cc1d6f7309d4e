#pragma once

#include <unordered_set>
#include <vector>

#include "runtime/target.hpp"
#include "schedules/rewrite.hpp"

namespace tenloom {

/// The definitions that are left once these are merged into their consumers: the stages that only move data, those
/// whose every element is used just once or costs less to compute than to store, and a reduction whose one consumer is
/// its elementwise epilogue. The stages in `pinned` stay.
std::vector<Definition> inline_producers(const Function& function, std::unordered_set<const TensorNode*> pinned,
                                         const Target& target);

/// `stage`, with a stage of its own for each reduction that it would otherwise repeat or leave unscheduled.
TenExpr lift_reductions(const TenExpr& stage);

/// Gives, for each stage in turn, an earlier one with the same definition, or else the stage without `stop_gradient`.
class CommonStages {
 public:
  TenExpr operator()(const TenExpr& stage, bool must_stay);

 private:
  std::unordered_multimap<std::size_t, TenExpr> by_hash_;
};

/// The constant that a stage comes to, if it reads only constants and is cheap to work out and to keep.
std::optional<TenExpr> fold_constant(const TenExpr& stage);

/// A scan like that of `tensor`, whose products that do not depend on the carries are done for all steps beforehand.
TenExpr hoist_from_scan(const TenExpr& tensor);

/// The definitions of `function`, with stages that walk the same data side by side made into one of several tensors.
/// Each of those stages is left as a plain copy of its part.
std::vector<Definition> merge_siblings(const Function& function, const std::unordered_set<const TensorNode*>& pinned);

/// What a stage is a plain copy of, if it is one.
std::optional<TenExpr> source_of_copy(const TenExpr& stage);

}  // namespace tenloom
