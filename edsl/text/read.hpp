#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "edsl/text/steps.hpp"

namespace tenloom::text {

struct Document {
  std::vector<Entry> entries;
  std::vector<std::filesystem::path> constant_files;
};

/// Reads a whole text. `path` names it in messages, and constants' files are relative to it.
Document read(std::string_view text, const std::filesystem::path& path);

}  // namespace tenloom::text
