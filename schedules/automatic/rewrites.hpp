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

/// Gives each stage in turn, cheaper if it is part of a softmax. `exp(t - max(t))` gets a form that plainly cannot
/// overflow; and unless `is_strict`, a division by the sum of those becomes a product with its reciprocal.
class Softmaxes {
 public:
  explicit Softmaxes(bool is_strict) : is_strict_(is_strict) {}
  TenExpr operator()(const TenExpr& stage);

 private:
  bool is_total(const Expr& read) const;

  bool is_strict_;
  std::unordered_map<TenExpr, std::vector<std::size_t>> exponentials_;  ///< With the axes that the maximum is over.
};

/// Gives each stage in turn as a view of one with its channels last, if it is a layer of a network or follows one. The
/// stages after it read past the view, so the order changes only at the network's ends.
class ChannelsLast {
 public:
  /// Whether a function has several such layers.
  static bool suits(const Function& function);
  TenExpr operator()(const TenExpr& original, bool must_stay);

 private:
  std::optional<Axis> axis_to_move(const Compute& compute) const;

  std::unordered_set<const TensorNode*> turned_;
  Replacements views_;  ///< Each by itself, which keeps it alive.
};

/// `stage`, with any constant scale of each feature of its product taken into the weights. That rounds differently.
TenExpr fold_scales(const TenExpr& stage);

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
