#pragma once

#include <vector>

#include "runtime/target.hpp"
#include "schedules/plan.hpp"

namespace tenloom::loops {

/// The definitions that get loops, by stage id: with multiply-adds fused, and then inlined stages substituted. In that
/// order, so that no placement changes how a value rounds.
std::vector<Definition> prepare_definitions(const Plan& plan, const Target& target);

}  // namespace tenloom::loops
