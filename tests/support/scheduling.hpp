#pragma once

// What the tests of the automatic scheduler have in common.

#include <string>

#include <tenloom/tenloom.hpp>

#include "tests/support/harness.hpp"

namespace tenloom::testing {

inline Function function_of(const std::string& text) { return parse(text).back().function(); }

/// Inputs for `function`, with floats from -1 to 1 and integers from the whole of their type.
std::vector<Array> random_inputs(const Function& function, const std::vector<DimensionValue>& dimensions = {});

/// The automatic schedule's steps, as text.
std::string steps_of(const Function& function, const Options& options = {});

/// What goes wrong under the automatic schedule; empty if nothing does. Beyond what a Harness asks, the schedule must
/// give the same bits after a trip through its text.
std::string automatic_fault(const Function& function, const std::vector<DimensionValue>& dimensions = {},
                            Harness::Backends backends = Harness::Backends::llvm, const std::string& target = "native");

}  // namespace tenloom::testing
