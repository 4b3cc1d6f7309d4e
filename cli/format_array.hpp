#pragma once

#include <string>

#include <tenloom/runtime/array.hpp>

namespace tenloom::cli {

/// The elements in nested brackets, a row to a line, with the middle of a large array left out. A float has the fewest
/// digits that read back as the same value.
std::string format_array(const Array& array);

}  // namespace tenloom::cli
