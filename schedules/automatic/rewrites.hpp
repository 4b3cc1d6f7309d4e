#pragma once

#include <tenloom/edsl/function.hpp>

namespace tenloom {

/// Merges into their consumers the stages that only move data, those whose every element is used just once, and a
/// reduction whose one consumer is its elementwise epilogue.
Function inline_producers(const Function& function);

/// Gives a stage of its own to each reduction that its stage would otherwise repeat or leave unscheduled.
Function lift_reductions(const Function& function);

}  // namespace tenloom
