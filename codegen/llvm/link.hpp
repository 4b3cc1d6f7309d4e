#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "runtime/compiled.hpp"

namespace tenloom::loops {

/// The runtime's functions that a module calls, by symbol. Each address is asked for only when the module is linked,
/// since a target of another architecture has none.
using Imports = std::map<std::string, std::function<void*()>>;

/// Loads an object file into this process. A symbol that it neither defines nor finds in `imports` is the C library's.
Code link(std::string_view object, const std::string& entry, const Imports& imports);

}  // namespace tenloom::loops
