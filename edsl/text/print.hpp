#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "edsl/text/steps.hpp"

namespace tenloom::text {

/// Given a constant's name and values, the path of a file that holds it; or nothing, to have it written out.
using ConstantFile = std::function<std::optional<std::string>(const std::string& name, const Array& values)>;

/// The text of functions and their schedules.
std::string print(std::span<const Entry> entries, const ConstantFile& file_of);

}  // namespace tenloom::text
