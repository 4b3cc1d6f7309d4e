#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <tenloom/runtime/array.hpp>

namespace tenloom {

/// Reads every tensor of a `.safetensors` file, by name. Throws, before it allocates any of them, if the header is
/// malformed or its offsets do not cover the file exactly.
std::map<std::string, Array> load_safetensors(const std::filesystem::path& path);

}  // namespace tenloom
