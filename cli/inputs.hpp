#pragma once

#include <vector>

#include "cli/requests.hpp"

namespace tenloom::cli {

/// The arrays to call `function` with: loaded from the invocation's files, or made up. Throws, in the command line's
/// terms, unless they and the invocation's dimensions fit the function.
std::vector<Array> gather_inputs(const Invocation& invocation, const Function& function);

}  // namespace tenloom::cli
