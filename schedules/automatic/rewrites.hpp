#pragma once

#include <unordered_set>
#include <vector>

#include "runtime/target.hpp"
#include "schedules/rewrite.hpp"

namespace tenloom {

/// The definitions that are left once these are merged into their consumers: the stages that only move data, those
/// whose every element is used just once, and a reduction whose one consumer is its elementwise epilogue. The stages in
/// `pinned` stay.
std::vector<Definition> inline_producers(const Function& function, std::unordered_set<const TensorNode*> pinned,
                                         const Target& target);

/// `stage`, with a stage of its own for each reduction that it would otherwise repeat or leave unscheduled.
TenExpr lift_reductions(const TenExpr& stage);

}  // namespace tenloom
