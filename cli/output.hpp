#pragma once

#include <filesystem>
#include <string_view>

#include <tenloom/schedules/module.hpp>

namespace tenloom::cli {

/// Writes to standard output at once, and throws if that fails.
void print(std::string_view text);

/// Whether two paths lead to one place, be there a file yet or not.
bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second);

/// Throws if `path` plainly cannot be written, or is one of the files that `module` was read from. Checking every
/// destination first keeps a slip in the last from costing the work, or leaving the others replaced.
void check_destination(const std::filesystem::path& path, const Module& module);

}  // namespace tenloom::cli
